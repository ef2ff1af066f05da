// Gets frames to the daemon: over a WebSocket, or by POST while there is none. Safari may refuse a WebSocket to a host
// whose certificate the user accepted only for the page.
import { address, Refusal, request } from '../motiond.js';

const RETRY_MS = 1000;
const MOST_BUFFERED_BYTES = 8192; // about half a second; older motion is of no use to a performer
const MOST_WAITING_SAMPLES = 30;
const MOST_FRAMES_A_POST = 100;

/**
 * @param {(connected: boolean, refusal?: string) => void} onConnection called when that changes
 * @returns {(frame: object, isEvent?: boolean) => void} sends a frame; only events wait for a slow network
 */
export function openUplink(onConnection) {
  /** @type {WebSocket} */
  let socket;
  /** @type {object[]} */
  let waiting = [];
  let isPosting = false;
  /** @type {boolean | undefined} */
  let wasConnected;

  /** @param {boolean} connected @param {string} [refusal] */
  function report(connected, refusal) {
    if (connected === wasConnected) return;
    wasConnected = connected;
    onConnection(connected, refusal);
  }

  async function post() {
    isPosting = true;
    try {
      while (waiting.length) {
        await request('/', waiting.splice(0, MOST_FRAMES_A_POST));
        report(true);
      }
    } catch (error) {
      if (socket.readyState !== WebSocket.OPEN) report(false, error instanceof Refusal ? error.message : undefined);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      waiting = [];
    }
    isPosting = false;
  }

  function connect() {
    socket = new WebSocket(address('/').replace(/^http/, 'ws'));
    socket.onopen = () => {
      for (const frame of waiting.splice(0)) socket.send(JSON.stringify(frame));
      socket.addEventListener('close', () => report(false));
      report(true);
    };
    socket.onclose = () => setTimeout(connect, RETRY_MS);
  }
  connect();

  return (frame, isEvent = false) => {
    if (socket.readyState === WebSocket.OPEN) {
      if (isEvent || socket.bufferedAmount < MOST_BUFFERED_BYTES) socket.send(JSON.stringify(frame));
      return;
    }
    if (isEvent || waiting.length < MOST_WAITING_SAMPLES) waiting.push(frame);
    if (!isPosting) post();
  };
}
