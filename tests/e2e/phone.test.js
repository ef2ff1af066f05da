// /phone in Chromium with emulated sensors, over the daemon's own HTTPS.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { launchBrowser, newPage } from './support/browser.js';
import { startDaemon, until } from './support/daemon.js';

// Browsers count a loopback address as secure, but not a name that leads there.
const browser = await launchBrowser(['--host-resolver-rules=MAP stage.test 127.0.0.1']);
after(() => browser.close());

const ANDROID = 'Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/150.0.0.0 Mobile Safari/537.36';
const IPHONE = 'Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148';
const FORCE = [1, 2, 9.5]; // m/s², as v3 has it
const TURN = [0.5, -1, 1.5]; // rad/s

async function phone(t, userAgent, sign = 1) {
  const daemon = await startDaemon(t, ['--https', '127.0.0.1:0']);
  const subscriber = await daemon.subscribe();
  const page = await newPage(t, browser, { userAgent, viewport: { width: 390, height: 750 }, permissions: ['accelerometer', 'gyroscope'] });
  const session = await page.context().newCDPSession(page);
  const sensors = { accelerometer: FORCE.map((value) => sign * value), gyroscope: TURN, 'linear-acceleration': [0, 0, 0] };
  /** The emulation does not last through a change of site. */
  async function tapStart() {
    await page.getByRole('button', { name: 'Start' }).waitFor();
    for (const [type, [x, y, z]] of Object.entries(sensors)) {
      await session.send('Emulation.setSensorOverrideEnabled', { type, enabled: true });
      await session.send('Emulation.setSensorOverrideReadings', { type, reading: { xyz: { x, y, z } } });
    }
    await page.getByRole('button', { name: 'Start' }).click();
  }
  async function start() {
    await page.goto(`https://127.0.0.1:${daemon.ports.https}/phone?id=anna`);
    await tapStart();
  }
  return { daemon, subscriber, page, start, tapStart };
}

async function assertMotion(subscriber) {
  const frame = await until(() => subscriber.with('gyroscope', 'anna')[10]);
  assert.equal(frame.source, 'phone');
  ['x', 'y', 'z'].forEach((axis, index) => {
    assert.ok(Math.abs(frame.accelerometer[axis] - FORCE[index]) < 0.06, JSON.stringify(frame.accelerometer));
    assert.ok(Math.abs(frame.gyroscope[axis] - TURN[index]) < 0.005, JSON.stringify(frame.gyroscope));
  });
}

const changesOf = (subscriber, name) =>
  subscriber.with('control').flatMap(({ control }) => control[name] ?? []).join('').replace(/^0+/, '').replace(/(.)\1+/g, '$1');

test('Android: plain HTTP leads to HTTPS, where motion, buttons and the pad are sent', async (t) => {
  const { daemon, subscriber, page, tapStart } = await phone(t, ANDROID);
  await page.goto(`http://stage.test:${daemon.ports.http}/phone?id=anna`);
  await page.getByText('connection is not private').waitFor();
  await page.getByRole('link', { name: 'Continue' }).click();
  await tapStart();
  assert.equal(page.url(), `https://stage.test:${daemon.ports.https}/phone?id=anna`);
  await assertMotion(subscriber);

  await page.getByRole('button', { name: 'A', exact: true }).click();
  await page.getByRole('button', { name: 'B', exact: true }).press('Space');
  const { width, height } = await page.locator('#pad').boundingBox();
  await page.locator('#pad').click({ position: { x: 0.25 * width, y: 0.1 * height } });
  await until(() => ['buttonA', 'buttonB', 'touch'].every((name) => changesOf(subscriber, name) === '10'));
  const [x, y] = subscriber.with('control').findLast(({ control }) => control.pad).control.pad;
  assert.ok(Math.hypot(x - 0.25, y - 0.9) < 0.02, `${x}, ${y}`);

  await daemon.stop();
  await page.getByText('Reconnecting').waitFor();
  const again = await startDaemon(t, ['--https', `127.0.0.1:${daemon.ports.https}`], { stateDir: daemon.stateDir });
  await assertMotion(await again.subscribe());
  await page.getByText('Sending').waitFor();
});

test('iOS: its inverted acceleration is put right, and it plays on if the WebSocket is refused', async (t) => {
  const { subscriber, page, start } = await phone(t, IPHONE, -1);
  await page.addInitScript(() => {
    globalThis.WebSocket = class extends WebSocket {
      constructor(url) {
        super(url);
        this.close();
      }
    };
    DeviceMotionEvent.requestPermission = async () => (navigator.userActivation.isActive ? 'granted' : 'denied');
  });
  await start();
  await assertMotion(subscriber);
  await page.getByRole('button', { name: 'A', exact: true }).click();
  await until(() => changesOf(subscriber, 'buttonA') === '10');
});

test('a refused permission is explained, and the buttons still work', async (t) => {
  const { subscriber, page, start } = await phone(t, IPHONE, -1);
  await page.addInitScript(() => (DeviceMotionEvent.requestPermission = async () => 'denied'));
  await start();
  await page.getByText('Motion is blocked').waitFor();
  await page.getByRole('button', { name: 'B', exact: true }).click();
  await until(() => changesOf(subscriber, 'buttonB') === '10');
  assert.deepEqual(subscriber.with('accelerometer'), []);
});
