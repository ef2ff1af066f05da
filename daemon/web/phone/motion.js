// The browser's motion events, as v3 readings.

const RADIANS_PER_DEGREE = Math.PI / 180;

// The W3C text and v3 read +g upwards at rest; every browser on iOS reads −g. An iPad calls itself a Macintosh.
// requestPermission is no sign of iOS, since Chrome has it too.
const ACCELERATION_SIGN = /iPhone|iPad|iPod|Macintosh/.test(navigator.userAgent) ? -1 : 1;

/**
 * @param {(number | null | undefined)[]} components null where the phone has no such sensor
 * @param {number} scale
 * @param {number} timestamp ms
 */
function reading([x, y, z], scale, timestamp) {
  return x == null || y == null || z == null ? undefined : { x: x * scale, y: y * scale, z: z * scale, timestamp };
}

/**
 * Asks for permission, which a browser grants only during a tap, and resolves to whether it was given.
 * @param {(sample: object) => void} onSample
 */
export async function watchMotion(onSample) {
  const motion = /** @type {{requestPermission?: () => Promise<string>} | undefined} */ (globalThis.DeviceMotionEvent);
  if ((await motion?.requestPermission?.().catch(() => 'denied')) === 'denied') return false;

  // The event's `interval` is left out: iOS gives it in seconds and others in ms, and the daemon measures the rate anyway.
  addEventListener('devicemotion', ({ accelerationIncludingGravity: force, rotationRate: turn, timeStamp }) => {
    const timestamp = Math.round(timeStamp * 10) / 10;
    const accelerometer = reading([force?.x, force?.y, force?.z], ACCELERATION_SIGN, timestamp);
    // Unlike the orientation angles of the same names, these rates are about x, y and z in that order.
    const gyroscope = reading([turn?.alpha, turn?.beta, turn?.gamma], RADIANS_PER_DEGREE, timestamp);
    if (accelerometer) onSample({ timestamp, accelerometer, gyroscope });
  });
  return true;
}
