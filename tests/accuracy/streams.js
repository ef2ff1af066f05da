// The streams that are made of each trial, and what each must score: degrees, as the mean and the worst trial.
import { MathUtils, Quaternion, Vector3 } from 'three';

const RIOT_SCALE = 1.147;

const withGyroscope = (row, change) => {
  const [gx, gy, gz] = [row.gx, row.gy, row.gz].map(change);
  return { ...row, gx, gy, gz };
};

export const overWifi = (rows) =>
  rows.flatMap((row) => Array(row.wifi).fill({ ...row, timestamp: Math.floor(row.timestamp + 0.5) }));

const misscaled = (scale, gyroscopeScale) => (rows) =>
  rows.map((row) => ({ ...withGyroscope(row, (rate) => rate / scale), gyroscopeScale }));

function coldStart(rows) {
  const bias = [0.6, -0.6, 0.5].map(MathUtils.degToRad);
  const rest = rows.slice(rows.findIndex((row) => row.movement) + 300);
  return rest.map((row) => ({
    ...withGyroscope(row, (rate, axis) => rate + bias[axis]),
    movement: row.timestamp >= rest[0].timestamp + 10000 ? row.movement : 0,
  }));
}

/** The acceleration along one axis of a path that is white noise, smoothed over 2.1 s and scaled to 1.5 m RMS. */
function wander(count, periodSeconds) {
  const width = 2.1 / periodSeconds;
  const reach = Math.ceil(5 * width);
  const kernel = Float64Array.from({ length: 2 * reach + 1 }, (_, i) => Math.exp(-0.5 * ((i - reach) / width) ** 2));
  const noise = Float64Array.from({ length: count + kernel.length + 2 }, () => MathUtils.seededRandom() - 0.5);
  const path = Float64Array.from({ length: count + 2 }, (_, row) => {
    let sum = 0;
    for (let i = 0; i < kernel.length; i++) sum += kernel[i] * noise[row + i];
    return sum;
  });
  const scale = 1.5 / Math.sqrt(path.reduce((sum, metres) => sum + metres ** 2, 0) / path.length);
  return path.slice(2).map((next, row) => (scale * (next - 2 * path[row + 1] + path[row])) / periodSeconds ** 2);
}

function travelling(rows) {
  MathUtils.seededRandom(rows.length);
  const [east, north] = [0, 1].map(() => wander(rows.length, (rows[1].timestamp - rows[0].timestamp) / 1000));
  const toDevice = new Quaternion();
  return rows.map((row, i) => {
    if (!Number.isNaN(row.qw)) toDevice.set(row.qx, row.qy, row.qz, row.qw).normalize().invert();
    const { x, y, z } = new Vector3(east[i], north[i], 0).applyQuaternion(toDevice);
    return row.movement ? { ...row, ax: row.ax + x, ay: row.ay + y, az: row.az + z } : row;
  });
}

/** `total` is the target for the whole orientation's error, with the magnetometer. */
export const STREAMS = [
  { name: 'Clean', make: (rows) => rows, mean: 0.45, worst: 1.1, total: 1.7 },
  { name: 'Wi-Fi', make: overWifi, mean: 0.75, worst: 1.8, total: 2.7 },
  { name: 'R-IoT gyroscope', make: misscaled(RIOT_SCALE, RIOT_SCALE), mean: 0.45, worst: 1.1 },
  { name: 'R-IoT gyroscope, no hint', make: misscaled(RIOT_SCALE), mean: 1, worst: 3 },
  { name: 'Gyroscope 10% high, no hint', make: misscaled(1 / 1.1), mean: 1, worst: 3 },
  { name: 'Cold start', make: coldStart, mean: 0.6, worst: 1.5 },
  { name: 'Travelling', make: travelling, mean: 0.95, worst: 2 },
];
