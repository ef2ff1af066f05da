// Headless Chromium for the tests: the one on the PATH, or $CHROMIUM.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';

const PATIENCE_MS = 30000;

/** Starts a browser, which the caller closes. One serves a whole test file. */
export function launchBrowser(args = []) {
  const executablePath = process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath, args: ['--disable-quic', '--enable-unsafe-swiftshader', ...args] });
}

/**
 * A blank page with storage of its own, closed when test `t` ends. An uncaught error in it, or anything that its
 * Content-Security-Policy blocks, fails the test. `options` are those of Playwright's newContext.
 */
export async function newPage(t, browser, options = {}) {
  const context = await browser.newContext({ ignoreHTTPSErrors: true, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.stack));
  page.on('console', (message) => /Content.Security.Policy/.test(message.text()) && errors.push(message.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  return page;
}

/** Waits until a 2D canvas shows more than `pixels` opaque pixels, near the colour [r, g, b] if one is given. */
export async function waitForInk(canvas, pixels, colour) {
  await canvas.page().waitForFunction(([element, least, wanted]) => {
    const { data } = element.getContext('2d').getImageData(0, 0, element.width, element.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4)
      if (data[at + 3] > 127 && (wanted ?? []).every((level, channel) => Math.abs(data[at + channel] - level) < 12)) count++;
    return count > least;
  }, [await canvas.elementHandle(), pixels, colour], { polling: 100 });
}
