import assert from 'node:assert/strict';
import { test } from 'node:test';
import { scoreStreams } from '../accuracy/score.js';
import { STREAMS } from '../accuracy/streams.js';
import { NO_DATA } from '../accuracy/trials.js';

test('gravity and orientation meet their targets on real motion', { skip: NO_DATA }, async (context) => {
  // Under the sanitizers, the stream with gaps runs all the code that the others do.
  const streams = process.env.SANITIZED ? STREAMS.filter(({ name }) => name === 'Wi-Fi') : STREAMS;
  for (const { name, mean, worst, target, met } of await scoreStreams(streams)) {
    const figures = `${mean.toFixed(2)}°, worst trial ${worst.toFixed(2)}°`;
    await context.test(`${name}: ${figures}`, () => assert.ok(met, `the target is ${JSON.stringify(target)}`));
  }
});
