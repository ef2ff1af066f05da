// The dashboard in Chromium, against the real daemon: each action must reach the daemon, and each trouble the page.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import jsQR from 'jsqr';
import { launchBrowser, newPage, waitForInk } from './support/browser.js';
import { oscReceiver, startDaemon, until } from './support/daemon.js';
import { message, sample, sampleJson } from './support/osc.js';
import { freeUdpPort } from './support/pd.js';
import { startDancers, startSensor } from './support/stage.js';

const browser = await launchBrowser();
after(() => browser.close());

async function open(t, daemon, place = '', options = {}) {
  const page = await newPage(t, browser, options);
  await page.goto(`${daemon.url}/${place}`);
  return page;
}

const press = (scope, name) => scope.getByRole('button', { name, exact: true }).click();
const region = (page, name) => page.getByRole('region', { name, exact: true });

async function enter(scope, label, text) {
  await scope.getByLabel(label, { exact: true }).fill(text);
  await scope.getByLabel(label, { exact: true }).press('Enter');
}

async function setting(daemon, key) {
  const { settings } = await (await fetch(`${daemon.url}/api/settings`)).json();
  return settings.find((entry) => entry.key === key)?.value;
}

async function scan(image) {
  const side = 300;
  const pixels = await image.evaluate(async (element, size) => {
    await element.decode();
    const context = new OffscreenCanvas(size, size).getContext('2d');
    context.drawImage(element, 0, 0, size, size);
    return context.getImageData(0, 0, size, size).data;
  }, side);
  return jsQR(pixels, side, side).data;
}

test('every file of the pages is built in, and the libraries are those of package.json', async (t) => {
  const daemon = await startDaemon(t);
  const paths = { 'dashboard/index.html': '', 'phone/index.html': 'phone' };
  const files = readdirSync('daemon/web', { recursive: true }).filter((file) => /\.(js|css|html|svg|LICENSE)$/.test(file));
  for (const file of files) {
    const served = await (await fetch(`${daemon.url}/${paths[file] ?? file}`)).text();
    assert.ok(served === readFileSync(join('daemon/web', file), 'utf8'), `${file} is not served as it is`);
  }
  const versions = JSON.parse(readFileSync('package.json')).devDependencies;
  for (const name of ['three', 'uplot'])
    assert.ok(readFileSync(`daemon/web/vendor/${name}.js`, 'utf8').startsWith(`/* ${name} ${versions[name]},`), 'run make vendor');
});

test('the codes set CoMote up with a free id, and lead to the phone page', async (t) => {
  const daemon = await startDaemon(t, ['--https', '127.0.0.1:0']);
  const page = await open(t, daemon);
  const link = (id) => `comote://settings?id=${id}&interval=10&osc-url=udp://127.0.0.1:${daemon.ports.osc}&osc-enable=1&ws-enable=0`;
  assert.equal(await scan(page.getByAltText('sets CoMote up')), link(0));
  assert.equal(await scan(page.getByAltText('phone page')), `${daemon.url}/phone`);
  assert.deepEqual(await region(page, 'R-IoT').locator('dd').allTextContents(), ['127.0.0.1', String(daemon.ports.osc)]);

  startSensor(t, daemon, '0', { accelerometer: [1.5, -2.5, 9] });
  await page.locator('.tile .meters', { hasText: 'x1.5y-2.5z9.0' }).waitFor();
  await page.locator('.tile', { hasText: /comote-v3.*Rate100 Hz/ }).waitFor();
  await page.getByRole('link', { name: 'Connect' }).click();
  await page.getByText('id 1 ·').waitFor();
  assert.equal(await scan(page.getByAltText('sets CoMote up')), link(1));
});

test('trouble is told in plain words, and a device’s text stays text', async (t) => {
  const deaf = `127.0.0.1:${await freeUdpPort()}`;
  const daemon = await startDaemon(t, ['--osc-out', deaf]);
  const page = await open(t, daemon, '', { viewport: { width: 360, height: 700 } });
  const markup = '<img src=x>"&,#%';
  startSensor(t, daemon, '7');
  startSensor(t, daemon, '7', { battery: [0.05] }, '127.0.0.2');
  await daemon.send(message('/<b>bold', 'f', 1));
  const publisher = await daemon.connect();
  publisher.send(sampleJson(markup, 0));

  const troubles = page.getByRole('list', { name: 'Trouble' });
  for (const words of [/An id is used twice:.*127\.0\.0\.2/, `Nothing listens: ${deaf}`, /1 refused.*<b>bold/,
    'Battery low: comote/7', `Gone silent: comote/${markup}`])
    await troubles.getByText(words).waitFor();
  const overflows = () => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  assert.equal(await page.locator('main :is(b, img[src=x])').count(), 0);
  assert.equal(await overflows(), false);

  await page.locator('.tile', { hasText: markup }).click();
  await page.getByRole('heading', { name: `comote/${markup}` }).waitFor();
  let count = 0;
  await until(() => {
    publisher.send(JSON.stringify({ api: 'v3', id: markup, control: { '<b>name': `<b>${count++}` } }));
    return page.locator('.values', { hasText: '<b>' }).count();
  });
  assert.equal(await page.locator('main :is(b, img[src=x])').count(), 0);
  assert.equal(await overflows(), false);
});

test('a device’s view draws it, and its settings can be tuned meanwhile', async (t) => {
  const daemon = await startDaemon(t, ['--set', 'stroke.gate=always']);
  startDancers(t, daemon);
  const page = await open(t, daemon, '#device=comote/0', { permissions: ['clipboard-read'] });
  await waitForInk(page.getByRole('img', { name: 'Recent strokes' }), 100, [95, 224, 192]);
  await waitForInk(page.getByRole('img', { name: 'Recent strokes' }), 30, [255, 193, 99]);
  await page.getByLabel('Stream to plot').selectOption('aim');
  await region(page, 'Plot').getByText('y (°)').waitFor();
  await waitForInk(region(page, 'Plot').locator('canvas'), 20, [127, 227, 162]);
  for (const name of ['Orientation', 'Rig']) {
    const picture = () => region(page, name).locator('canvas').screenshot();
    const first = await picture();
    await until(async () => !first.equals(await picture()), `${name} to move`, 30000);
  }

  await page.locator('.addresses > div', { hasText: '/comote/v3/0/gravityx y z (m/s²)' }).getByRole('button').click();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), '/comote/v3/0/gravity');
  for (const row of ['stroke/statedown1', 'statusonline1']) await page.locator('.addresses > div', { hasText: `/comote/v3/0/${row}Copy` }).waitFor();

  const tuning = region(page, 'Tune');
  await enter(tuning, 'lookahead (ms)', '55');
  await until(async () => (await setting(daemon, 'device comote/0.stroke.lookahead')) === '55');
  await press(tuning, 'Undo lookahead');
  await until(async () => (await tuning.getByLabel('lookahead (ms)').inputValue()) === '30');
  await enter(tuning, 'lookahead (ms)', '9999');
  await page.getByRole('alert').getByText(/200/).waitFor();
  await tuning.getByLabel('Filter', { exact: true }).selectOption('gravity');
  await tuning.getByLabel('For', { exact: true }).selectOption('all devices');
  await tuning.getByLabel('method', { exact: true }).selectOption('pipo');
  await until(async () => (await setting(daemon, 'gravity.method')) === 'pipo');
});

test('rename, recentre and reset work from the keyboard', async (t) => {
  const daemon = await startDaemon(t);
  const subscriber = await daemon.subscribe('?streams=aim');
  const readings = startSensor(t, daemon, '0');
  const page = await open(t, daemon);
  async function tabTo(locator) {
    await locator.waitFor();
    await until(async () => {
      await page.keyboard.press('Tab');
      return locator.evaluate((element) => element === document.activeElement);
    }, 'the focus', 30000);
  }
  const aim = () => Math.abs(subscriber.with('aim').at(-1)?.aim.x);
  async function turnAwayThen(name) {
    readings.gyroscope = [0, 0, 1];
    await until(() => aim() > 15);
    readings.gyroscope = [0, 0, 0.001];
    await tabTo(page.getByRole('button', { name, exact: true }));
    await page.keyboard.press('Enter');
    await until(() => aim() < 5, name);
  }

  await turnAwayThen('Recentre all');
  await tabTo(page.locator('.tile'));
  await page.keyboard.press('Enter');
  await tabTo(page.getByLabel('New name'));
  await page.keyboard.type('left\n');
  await page.getByText('/comote/v3/left/gravity').waitFor();
  await until(() => subscriber.with('aim', 'left').length);
  await turnAwayThen('Recentre');
  await turnAwayThen('Reset');
});

test('a destination is added, narrowed and removed; a recording is made and downloaded', async (t) => {
  const daemon = await startDaemon(t);
  const receiver = await oscReceiver(t);
  startSensor(t, daemon, '0');
  const page = await open(t, daemon, '#destinations');
  await press(page, 'Record');
  await page.getByLabel('Name').fill('max');
  await enter(page, 'Host and port', receiver.to);
  await until(() => receiver.at('/accelerometer').length);
  await region(page, 'max').getByText(/[1-9][\d,]* messages\/s/).waitFor();
  await enter(region(page, 'max'), 'streams', 'gravity');
  await until(() => receiver.messages.slice(-20).every(({ address }) => /gravity|heartbeat/.test(address)));
  page.once('dialog', (dialog) => dialog.accept());
  await press(page, 'Remove max');
  await region(page, 'max').waitFor({ state: 'detached' });
  assert.deepEqual((await daemon.status()).destinations, []);

  await page.getByRole('button', { name: /^Stop/ }).click();
  await page.getByRole('link', { name: 'Recordings' }).click();
  await page.getByLabel('Name').fill('take #1 é');
  await press(page, 'Start recording');
  await page.getByRole('button', { name: /^Stop 0:0[1-9]/ }).click();
  await page.getByRole('button', { name: 'Record', exact: true }).waitFor();
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByLabel('Download take #1 é').click()]);
  assert.equal(download.suggestedFilename(), 'take #1 é.jsonl');
  assert.match(readFileSync(await download.path(), 'utf8'), /"accelerometer"/);
  assert.equal(await page.getByRole('link', { name: 'Download' }).count(), 2);
});

test('a rig is calibrated with a countdown, and a failure is explained', async (t) => {
  const daemon = await startDaemon(t, ['--set', 'rig solo.right_forearm=comote/0']);
  const subscriber = await daemon.subscribe('?streams=gravity');
  const page = await newPage(t, browser);
  await page.clock.install();
  await page.goto(daemon.url);
  await press(page, 'Calibrate solo');
  await page.clock.pauseAt(Date.now() + 600000);
  const dialog = page.getByRole('dialog');
  async function countDown() {
    await dialog.getByRole('timer').getByText('5').waitFor();
    await page.clock.runFor(4000);
    assert.equal(await dialog.getByRole('timer').textContent(), '1');
    await page.clock.runFor(1000);
  }
  await press(dialog, 'Down, then sideways');
  await countDown();
  await dialog.getByText(/Not calibrated.*not sending/).waitFor();

  const readings = startSensor(t, daemon, '0');
  async function hold() {
    const from = subscriber.frames.length;
    await until(() => subscriber.frames.length > from + 250);
  }
  await hold();
  await press(dialog, 'Down, then sideways');
  await countDown();
  await dialog.getByText('out to the sides').waitFor();
  assert.equal((await daemon.status()).rigs[0].calibration, 'second pose');

  // The sensor reads these once a sample: a quarter turn about x, in half a second.
  let step = 0;
  const angle = () => (Math.min(step, 50) * Math.PI) / 100;
  Object.defineProperties(readings, {
    accelerometer: { enumerable: true, get: () => (step++, [0, 9.81 * Math.sin(angle()), 9.81 * Math.cos(angle())]) },
    gyroscope: { enumerable: true, get: () => [step <= 50 ? Math.PI : 0, 0, 0.001] },
  });
  await until(() => step > 50);
  await hold();
  await countDown();
  await dialog.getByText('Calibrated', { exact: true }).waitFor();
  assert.equal((await daemon.status()).rigs[0].calibration, 'calibrated');
});

test('the page outlives the daemon, and finds one device among 200', async (t) => {
  const first = await startDaemon(t);
  const page = await open(t, first);
  await page.getByText('0 online').waitFor();
  await first.stop();
  await page.getByText('Reconnecting').waitFor();
  const second = await startDaemon(t, ['--http', `127.0.0.1:${first.ports.http}`]);
  for (let id = 1; id < 200; id++) await second.send(sample(id, 0));
  startSensor(t, second, '200', { accelerometer: [3, 4, 5] });
  await until(async () => (await page.locator('.tile').count()) === 200);
  await page.getByLabel('Find a device').fill('/200');
  await page.locator('.tile .meters', { hasText: 'x3.0y4.0z5.0' }).waitFor();
  assert.equal(await page.locator('.tile').count(), 1);
});

test('from elsewhere the page asks for the token, and then passes it on', async (t) => {
  const daemon = await startDaemon(t);
  startSensor(t, daemon, '0', { accelerometer: [3, 4, 5] });
  const page = await open(t, daemon, '', { extraHTTPHeaders: { 'X-Forwarded-For': '192.168.1.9' } });
  await region(page, 'This page needs the token').waitFor();
  await enter(page, 'Token', readFileSync(join(daemon.stateDir, 'token'), 'utf8').trim());
  await page.locator('.tile .meters', { hasText: 'x3.0y4.0z5.0' }).waitFor();
  await press(page, 'Record');
  await until(async () => (await daemon.status()).recording);
});
