// OSC written from its specification, so that the tests do not share the daemon's library.

const padded = (bytes) => Buffer.concat([bytes, Buffer.alloc(4 - (bytes.length % 4))]);

function argument(type, value) {
  if (type === 's') return padded(Buffer.from(value));
  if ('TFNI'.includes(type)) return Buffer.alloc(0);
  const bytes = Buffer.alloc(type === 'd' ? 8 : 4);
  bytes[{ f: 'writeFloatBE', i: 'writeInt32BE', d: 'writeDoubleBE' }[type]](value);
  return bytes;
}

/** message('/riot/v3/0/gyroscope', 'fffi', 0, 0, 1, 1200) */
export function message(address, types = '', ...values) {
  const head = [address, `,${types}`].map((text) => padded(Buffer.from(text)));
  return Buffer.concat([...head, ...[...types].map((type, i) => argument(type, values[i]))]);
}

export function bundle(...elements) {
  const head = Buffer.from('#bundle\0\0\0\0\0\0\0\0\x01');
  return Buffer.concat([head, ...elements.flatMap((element) => [argument('i', element.length), element])]);
}

/** The messages of a packet, as { address, types, values }. Throws at anything that a strict receiver would. */
export function parse(packet) {
  let at = 0;
  const text = () => {
    const end = packet.indexOf(0, at);
    const value = packet.toString('utf8', at, end);
    at = (end + 4) & ~3;
    if (end < 0 || at > packet.length || packet.subarray(end, at).some(Boolean)) throw new Error('bad OSC string');
    return value;
  };
  const address = text();
  if (address === '#bundle') {
    const messages = [];
    for (at = 16; at < packet.length; at += 4 + packet.readUInt32BE(at)) {
      messages.push(...parse(packet.subarray(at + 4, at + 4 + packet.readUInt32BE(at))));
    }
    if (at !== packet.length) throw new Error('bad OSC bundle');
    return messages;
  }
  const readers = { s: text, f: () => packet.readFloatBE((at += 4) - 4), i: () => packet.readInt32BE((at += 4) - 4) };
  const types = text().slice(1);
  const values = [...types].map((type) => readers[type]());
  if (at !== packet.length) throw new Error(`bytes after the arguments of ${address}`);
  return [{ address, types, values }];
}

/** One v3 sample as a list of messages; `readings` maps streams to values. */
export function sampleMessages(id, timestamp, readings = {}, { source = 'comote', frequency = 100 } = {}) {
  return Object.entries({ accelerometer: [0, 0, 9.81], gyroscope: [0, 0, 0.001], ...readings }).map(([stream, values]) =>
    message(`/${source}/v3/${id}/${stream}`, `${'f'.repeat(values.length)}if`, ...values, timestamp, frequency),
  );
}

/** The same sample as one bundle. */
export const sample = (...what) => bundle(...sampleMessages(...what));

/** The same sample as JSON text. */
export function sampleJson(id, timestamp, readings = {}, { source = 'comote', frequency = 100 } = {}) {
  const streams = Object.entries({ accelerometer: [0, 0, 9.81], gyroscope: [0, 0, 0.001], ...readings });
  const objects = streams.map(([stream, [x, y, z]]) => [stream, { x, y, z, timestamp, frequency }]);
  return JSON.stringify({ source, api: 'v3', id, timestamp, ...Object.fromEntries(objects) });
}
