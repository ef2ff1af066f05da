// Who may publish, read and command, and which files are served.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash, randomBytes, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { globSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { connect } from 'node:net';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import tls from 'node:tls';
import WebSocket from 'ws';
import { launchBrowser, newPage } from './support/browser.js';
import { oscReceiver, run, scratch, startDaemon, until } from './support/daemon.js';
import { isolatedTest, secondHost } from './support/network.js';
import { message, sample, sampleJson } from './support/osc.js';
import { refused, withControls } from './support/witness.js';

const tokenOf = (daemon) => readFileSync(join(daemon.stateDir, 'token'), 'utf8').trim();
const ids = async (daemon) => (await daemon.status()).devices.map(({ id }) => id);
const setting = (key, value) => ['--set', `${key}=${value}`];

/** A client whose paths and headers go out exactly as given, over the sockets that `dial` makes. */
function client(authority, dial) {
  const self = {
    async request(path, { body, method = body === undefined ? 'GET' : 'POST', ...headers } = {}) {
      const socket = await dial();
      const request = http.request({ path, method, headers: { Host: authority, ...headers }, createConnection: () => socket });
      const [response] = await once(request.end(body), 'response');
      const bytes = await buffer(response);
      return { status: response.statusCode, headers: response.headers, bytes, text: String(bytes) };
    },
    status: async (...what) => (await self.request(...what)).status,
    /** An open WebSocket, or the status that refused it. */
    async open(path, headers = {}) {
      const stream = await dial();
      const socket = new WebSocket(`ws://${authority}${path}`, { headers, createConnection: () => stream }).on('error', () => {});
      return once(socket, 'open').then(() => socket, (error) => Number(error.message.match(/response: (\d+)/)?.[1] ?? assert.fail(error)));
    },
    /** What these headers may do, of 'pages', 'publish', 'read' and 'command'. Every way to each must agree. */
    async rights(headers = {}, query = '') {
      const granted = (status) => status < 300 || (assert.ok([401, 403].includes(status), `status ${status}`), false);
      const works = async (path, body) => granted(await self.status(path + query, { ...headers, body }));
      const [sensor, stream] = [await self.open(`/${query}`, headers), await self.open(`/stream${query}`, headers)];
      const isOpen = (socket) => socket instanceof WebSocket || granted(socket);
      const commandOnStream = async () => {
        stream.send('{"command": "reload"}');
        for (;;) {
          const reply = JSON.parse((await once(stream, 'message'))[0]);
          if (reply.reply) return reply.ok;
        }
      };
      const ways = {
        pages: [await works('/'), await works('/phone'), await works('/motiond.js')],
        publish: [isOpen(sensor), await works('/', '{"status": {"online": false}}')],
        read: [isOpen(stream)],
        command: [await works('/api/reload', '{}'), isOpen(stream) && (await commandOnStream())],
      };
      for (const path of ['/api/status', '/metrics', '/api/settings', '/api/recordings']) ways.read.push(await works(path));
      [sensor, stream].forEach((socket) => socket.terminate?.());
      for (const [right, results] of Object.entries(ways)) assert.equal(new Set(results).size, 1, `${right}: ${results}`);
      return Object.keys(ways).filter((right) => ways[right][0]).join(' ');
    },
  };
  return self;
}

const localClient = (port, host = '127.0.0.1') => client(`${host}:${port}`, () => connect(port, host));
const ALL = 'pages publish read command';

describe('from this machine', () => {
  test('no token is needed while Host is one of its own names or addresses', async (t) => {
    const daemon = await startDaemon(t);
    const local = localClient(daemon.ports.http);
    for (const Host of ['localhost', 'LOCALHOST:8901', '127.0.0.1:1', '[::1]:8901', hostname(), `${hostname().split('.')[0]}.local`])
      assert.equal(await local.rights({ Host }), ALL, Host);
    for (const Host of ['site.test', 'localhost.site.test', '127.0.0.1.site.test', 'localhost:1@site.test', `${hostname()}.site.test`, '198.51.100.77'])
      assert.equal(await local.rights({ Host }), 'pages publish', Host);
    assert.equal(await local.rights({ Host: 'site.test' }, `?token=${tokenOf(daemon)}`), ALL);
  });

  test('a forwarding header takes that away', async (t) => {
    const daemon = await startDaemon(t);
    const local = localClient(daemon.ports.http);
    for (const name of ['Forwarded', 'X-Forwarded-For', 'X-Forwarded-Host', 'x-forwarded-proto', 'X-Real-IP', 'Via', 'CF-Connecting-IP', 'True-Client-IP'])
      assert.equal(await local.rights({ [name]: '127.0.0.1' }), 'pages publish', name);
    assert.equal(await local.rights({ Via: 'proxy', Authorization: `Bearer ${tokenOf(daemon)}` }), ALL);
  });

  test('Origin is absent, this machine or listed; any other needs the token, to publish too', async (t) => {
    const daemon = await startDaemon(t, setting('access.origins', 'https://listed.test'));
    const local = localClient(daemon.ports.http);
    for (const Origin of ['http://localhost:5173', 'https://127.0.0.1', 'https://listed.test']) assert.equal(await local.rights({ Origin }), ALL, Origin);
    for (const Origin of ['null', 'file://', 'https://site.test', 'http://listed.test', 'https://listed.test:444', 'https://listed.tes', 'https://listed.test.site.test', 'http://localhost.site.test']) {
      assert.equal(await local.rights({ Origin }), 'pages', Origin);
      assert.equal(await local.rights({ Origin }, `?token=${tokenOf(daemon)}`), ALL, Origin);
    }
  });

  test('only the whole token will do, in the query or as a bearer', async (t) => {
    const daemon = await startDaemon(t);
    const [local, token] = [localClient(daemon.ports.http), tokenOf(daemon)];
    for (const wrong of ['', token.slice(0, -1), `${token}0`, `${token.slice(0, -1)}x`]) {
      assert.equal(await local.rights({ Origin: 'null' }, `?token=${wrong}`), 'pages');
      assert.equal(await local.rights({ Origin: 'null', Authorization: `Bearer ${wrong}` }), 'pages');
    }
    assert.equal(await local.rights({ Origin: 'null', Authorization: `bearer ${token}` }), ALL);
    assert.equal(await local.rights({ Origin: 'null' }, `?tokens=1&token=${token}&rate=1`), ALL);
  });

  test('a refusal says what to do, in the reply and in the log', async (t) => {
    const daemon = await startDaemon(t);
    const cases = [[{ Origin: 'null' }, /access.origins/], [{ Host: 'site.test' }, /use its address/], [{ Via: 'proxy' }, /proxy/]];
    for (const [headers, advice] of cases) {
      const { status, text } = await localClient(daemon.ports.http).request('/api/status', headers);
      const { error } = JSON.parse(text);
      assert.equal(status, 401);
      assert.match(error, advice);
      assert.match(error, /\?token=.*motiond status/);
      await until(() => daemon.log.includes(`refused from 127.0.0.1: ${error}`), error);
    }
  });

  test('the token is random, made at first start, kept with mode 0600, and never logged', async (t) => {
    const [first, other] = [await startDaemon(t, [], { prefix: ['sh', '-c', 'umask 0; exec "$@"', 'sh'] }), await startDaemon(t)];
    const token = tokenOf(first);
    assert.match(token, /^[0-9a-f]{32}$/);
    assert.notEqual(token, tokenOf(other));
    assert.equal(statSync(join(first.stateDir, 'token')).mode & 0o777, 0o600);
    await first.stop();

    const again = await startDaemon(t, [], { stateDir: first.stateDir });
    const local = localClient(again.ports.http);
    await again.command('record', { action: 'start', name: 'take' });
    assert.equal(await local.rights({ Origin: 'null' }, `?token=${token}`), ALL);
    for (const path of [`/nowhere?token=${token}`, `/stream?token=${token}&rate=x`, `/stream&token=${token}`]) await local.open(path);
    await local.request(`/api/nothing?token=${token}`, { body: '{' });
    const shown = await Promise.all(['/api/status', '/api/settings', '/metrics', '/api/connect'].map(async (path) => (await local.request(path)).text));
    await again.stop();
    for (const text of [first.log, again.log, ...shown, readFileSync(join(again.stateDir, 'recordings/take.jsonl'), 'utf8')]) assert.ok(!text.includes(token), text);
  });

  test('no OSC packet adds a destination or loosens access, and none commands over the WebSocket of the sensors', async (t) => {
    const [receiver, unwanted] = [await oscReceiver(t), await oscReceiver(t)];
    const daemon = await startDaemon(t, ['--set', `output first.to=${receiver.to}`]);
    const changes = [['output extra.to', unwanted.to], ['output first.to', unwanted.to], ['access.read', '10.0.0.1'], ['http.www', scratch()], ['stroke.gate', 'always']];
    for (const [key, value] of changes) await daemon.send(message('/motiond/set', 'ss', key, value));
    await until(() => receiver.at('/reply').length === changes.length, 'the replies');
    assert.deepEqual(receiver.at('/reply').map(({ values }) => values[1]), [0, 0, 0, 0, 1]);
    assert.deepEqual((await daemon.status()).destinations.map(({ to }) => to), [receiver.to]);

    (await daemon.connect()).send(message('/motiond/record', 's', 'start'));
    await until(async () => (await refused(daemon, 'access')) === 1, 'the refusal');
    assert.equal((await daemon.status()).recording, null);
  });

  test('no command names a file outside the recordings folder', async (t) => {
    const home = scratch();
    const daemon = await startDaemon(t, [], { stateDir: join(home, 'state') });
    mkdirSync(join(daemon.stateDir, 'recordings'));
    symlinkSync(join(home, 'through-link'), join(daemon.stateDir, 'recordings/link.jsonl'));
    for (const name of ['../up', '../../up', join(home, 'absolute'), '..', '.hidden', 'a\\b', 'a\nb', 'link'])
      assert.equal((await daemon.command('record', { action: 'start', name })).ok, false, name);
    const paths = { 'record.file': join(home, 'set'), 'http.www': home, 'http.certificate': join(home, 'set'), 'http.key': join(home, 'set'), 'rig r.model': join(daemon.stateDir, 'token') };
    for (const [key, value] of Object.entries(paths)) {
      const reply = await daemon.command('set', { key, value });
      assert.ok(!reply.ok && !reply.error.includes(tokenOf(daemon).slice(0, 8)), `${key}: ${JSON.stringify(reply)}`);
    }
    assert.deepEqual(readdirSync(home), ['state']);
    assert.deepEqual(readdirSync(daemon.stateDir).sort(), ['recordings', 'token']);
  });

  test('POST / publishes one JSON message, or says what is wrong with it', async (t) => {
    const daemon = await startDaemon(t);
    const [local, subscriber] = [localClient(daemon.ports.http), await daemon.subscribe()];
    assert.equal(await local.status('/', { body: sampleJson('foreign', 1), Origin: 'https://site.test' }), 401);
    for (const body of ['', '{"accelerometer"', '{"command": "reload"}']) {
      const { status, text } = await local.request('/', { body });
      assert.ok(status === 400 && JSON.parse(text).error, text);
    }
    assert.equal(await local.status('/', { body: sampleJson('posted', 1) }), 204);
    await until(() => subscriber.with('gravity', 'posted').length, 'the frame');
    assert.deepEqual(await ids(daemon), ['posted']);
  });
});

describe('from another host', { concurrency: 2 }, () => {
  const HERE = '198.51.100.1';
  const LOCAL = ['10.1.2.3', '172.31.0.9', '192.168.7.7', '169.254.3.3', '198.51.100.2'];
  const DISTANT = ['203.0.113.5', '172.32.0.1'];
  const EVERYWHERE = ['--osc-in', '0.0.0.0:0', '--http', '0.0.0.0:0', '--oscquery', '0.0.0.0:0'];

  /** A daemon at HERE, and a second host that has all the other addresses. */
  async function network(t, args = []) {
    const other = await secondHost(t, { here: [`${HERE}/24`], there: [...LOCAL, ...DISTANT].map((address) => `${address}/32`) });
    const daemon = await startDaemon(t, [...EVERYWHERE, ...args]);
    return {
      daemon,
      from: (address, port = daemon.ports.http) => client(`${HERE}:${port}`, () => other.connect(address, HERE, port)),
      send: async (address, packet) => (await other.bind(address)).send(packet, daemon.ports.osc, HERE),
    };
  }

  isolatedTest('private, link-local and own-subnet hosts publish and see the pages; the rest needs the token', async (t) => {
    const { daemon, from, send } = await network(t);
    for (const address of [...LOCAL, ...DISTANT]) await send(address, sample(address, 1));
    await until(async () => (await ids(daemon)).length + (await refused(daemon, 'access')) === LOCAL.length + DISTANT.length, 'the datagrams');
    assert.deepEqual((await ids(daemon)).sort(), LOCAL.toSorted());
    await until(() => /refused from 203.0.113.5: .*access.allow/.test(daemon.log), 'advice in the log');

    for (const address of LOCAL) assert.equal(await from(address).rights(), 'pages publish', address);
    for (const address of DISTANT) assert.equal(await from(address).rights(), '', address);
    assert.equal(await from(LOCAL[0]).rights({ Host: 'localhost', Origin: 'http://localhost', 'X-Forwarded-For': '127.0.0.1' }), 'pages publish');
    assert.equal(await from(LOCAL[0]).rights({}, `?token=${tokenOf(daemon)}`), ALL);
    assert.equal(await from(DISTANT[0]).rights({ Authorization: `Bearer ${tokenOf(daemon)}` }), 'pages read command');
    assert.equal(await localClient(daemon.ports.http, HERE).rights({ Origin: 'http://stage.local:8000' }), ALL);

    // CoMote and /phone send the server's own origin.
    for (const name of [HERE, 'stage.local', 'studio.lan'])
      assert.equal(await from(LOCAL[0]).rights({ Host: `${name}:8901`, Origin: `http://${name}:8901` }), 'pages publish', name);
    assert.equal(await from(LOCAL[0]).rights({ Origin: 'https://site.test' }), 'pages');
  });

  isolatedTest('access.allow, access.read and access.control each let their own hosts do one thing', async (t) => {
    const [allowed, reader, controller] = [DISTANT[0], DISTANT[1], LOCAL[1]];
    const receiver = await oscReceiver(t);
    const lists = [setting('access.allow', '203.0.113.0/24'), setting('access.read', reader), setting('access.control', controller)];
    const { daemon, from, send } = await network(t, [...lists.flat(), '--osc-out', receiver.to]);
    for (const address of [allowed, reader, controller, LOCAL[0]]) await send(address, message('/motiond/recenter', 's', address));
    await daemon.send(message('/motiond/recenter', 's', 'this machine'));
    await until(async () => receiver.at('/reply').length === 2 && (await refused(daemon, 'access')) === 3, 'two replies and three refusals');
    for (const name of [controller, 'this machine']) assert.ok(receiver.at('/reply').some(({ values }) => values[2].includes(name)), name);
    await until(() => /refused from 203.0.113.5: .*access.control/.test(daemon.log), 'advice in the log');

    assert.equal(await from(allowed).rights(), 'pages publish');
    assert.equal(await from(reader).rights(), 'pages read');
    assert.equal(await from(reader).rights({ Origin: 'https://site.test' }), 'pages');
    assert.equal(await from(controller).rights(), '');
    assert.equal(await from(allowed, daemon.ports.oscquery).status('/'), 401);
    assert.equal(await from(allowed, daemon.ports.oscquery).open('/'), 401);
    assert.notEqual(await from(reader, daemon.ports.oscquery).status('/'), 401);
  });

  isolatedTest('the same rules hold over IPv6', async (t) => {
    const [here, local, distant] = ['2001:db8:1::1', ['fd00::2', '2001:db8:1::2'], '2001:db8:2::2'];
    const other = await secondHost(t, { here: [`${here}/64`, 'fd00::1/64', `${HERE}/24`], there: [...[...local, distant].map((address) => `${address}/32`), `${DISTANT[0]}/32`] });
    execFileSync('ip', ['route', 'add', '2001:db8:2::/64', 'dev', 'cable']);
    const { ports } = await startDaemon(t, ['--http', '[::]:0']);
    const from = (address) => client(`[${here}]:${ports.http}`, () => other.connect(address, address.includes(':') ? here : HERE, ports.http));
    for (const address of local) assert.equal(await from(address).rights(), 'pages publish', address);
    for (const address of [distant, DISTANT[0]]) assert.equal(await from(address).rights(), '', address);
    assert.equal(await client(`[${here}]`, () => connect(ports.http, here)).rights(), ALL);
  });
});

describe('in a browser', () => {
  /** What a page's script manages to do with the daemon at `base`. */
  async function rightsOfPage(page, daemon, pageUrl, { base = daemon.url, query = '' } = {}) {
    const id = randomBytes(4).toString('hex');
    await page.goto(pageUrl);
    const [bodies, recording] = [['socket', 'post'].map((way) => sampleJson(`${id}-${way}`, 1)), JSON.stringify({ action: 'start', name: id })];
    const reads = await page.evaluate(async ([at, token, [forSocket, forPost], command]) => {
      const open = (path, text) => new Promise((done) => {
        const socket = new WebSocket(at.replace('http', 'ws') + path + token);
        socket.onopen = () => (text && socket.send(text), socket.close(1000), (socket.wasOpen = true));
        socket.onclose = () => done(Boolean(socket.wasOpen));
      });
      await open('/', forSocket);
      await fetch(`${at}/${token}`, { method: 'POST', body: forPost });
      await fetch(`${at}/api/record${token}`, { method: 'POST', body: command, headers: { 'content-type': 'application/json' } });
      return [await open('/stream'), 'devices' in (await (await fetch(`${at}/api/status${token}`)).json())];
    }, [base, query, bodies, recording]);
    const published = (await ids(daemon)).filter((each) => each.startsWith(id)).length;
    assert.ok(reads[0] === reads[1] && published !== 1, `${reads}, ${published} published`);
    return [published && 'publish', reads[0] && 'read', (await daemon.command('record', { action: 'stop' })).ok && 'command'].filter(Boolean).join(' ');
  }

  test('only pages of this machine or of a listed site do without the token', async (t) => {
    const site = http.createServer(({ url }, response) =>
      response.writeHead(200, { 'content-type': 'text/html', ...(url === '/sandboxed' && { 'content-security-policy': 'sandbox allow-scripts' }) }).end('<title>A site</title>'),
    );
    await once(site.listen(0, '127.0.0.1'), 'listening');
    t.after(() => site.close().closeAllConnections());
    const [{ port }, www] = [site.address(), scratch()];
    writeFileSync(join(www, 'index.html'), '<title>A sketch</title>');
    const daemon = await startDaemon(t, ['--www', www, ...setting('access.origins', `http://listed.test:${port}`)]);
    const browser = await launchBrowser(['--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1']);
    const page = await newPage(t, browser);
    t.after(() => browser.close());

    for (const url of [`${daemon.url}/www/`, `http://localhost:${port}/`, `http://listed.test:${port}/`])
      assert.equal(await rightsOfPage(page, daemon, url), 'publish read command', url);
    for (const url of [`http://site.test:${port}/`, `http://localhost:${port}/sandboxed`, `file://${www}/index.html`]) {
      assert.equal(await rightsOfPage(page, daemon, url), '', url);
      assert.equal(await rightsOfPage(page, daemon, url, { query: `?token=${tokenOf(daemon)}` }), 'publish read command', url);
    }
    // A site that points its own name at this machine is the same origin to the browser.
    const base = `http://rebound.test:${daemon.ports.http}`;
    assert.equal(await rightsOfPage(page, daemon, `${base}/www/`, { base }), '');
  });
});

describe('files', () => {
  const SECRET = 'not for visitors';

  function plant(folder, files) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      content.linkTo ? symlinkSync(content.linkTo, join(folder, path)) : writeFileSync(join(folder, path), content);
    }
  }

  for (const [base, folderName] of [['/www', 'www'], ['/api/recordings', 'recordings']]) {
    test(`${base} serves nothing hidden, and nothing outside its folder`, async (t) => {
      const home = scratch();
      const folder = join(home, folderName);
      plant(home, { secret: SECRET, [`${folderName}2/secret`]: SECRET });
      plant(folder, { open: 'open', '.hidden': SECRET, '.git/config': SECRET, 'sub/x': '', out: { linkTo: '../secret' }, up: { linkTo: home }, beside: { linkTo: `${folder}2/secret` }, shown: { linkTo: '.hidden' }, loop: { linkTo: 'loop' } });
      execFileSync('mkfifo', [join(folder, 'pipe')]);
      const daemon = await startDaemon(t, base === '/www' ? ['--www', folder] : [], base === '/www' ? {} : { stateDir: home });
      const local = localClient(daemon.ports.http);
      assert.equal((await local.request(`${base}/open`)).text, 'open');
      const paths = ['../secret', '%2e%2e/secret', '..%2fsecret', '%2e%2e%2fsecret', '%252e%252e/secret', '..\\secret', 'sub/../../secret', '....//secret', `${home}/secret`, `../${folderName}2/secret`, 'out', 'up/secret', 'beside', '.hidden', '%2ehidden', '.git/config', 'sub/../.hidden', 'shown', 'loop', 'pipe', 'out%00', 'x'.repeat(5000)];
      for (const path of paths) {
        const { status, text } = await local.request(`${base}/${path}`).catch(() => ({ status: 400, text: '' }));
        assert.ok(status >= 400 && !text.includes(SECRET), `${path}: ${status} ${text}`);
      }
      if (base !== '/www') assert.deepEqual(JSON.parse((await local.request(base)).text), [{ name: 'open', bytes: 4 }]);
    });
  }

  test('/www never serves the state folder or the key for HTTPS, even if they lie in it', async (t) => {
    const www = scratch();
    const { args } = ownCertificate(www);
    plant(www, { 'stately.txt': 'open' });
    const daemon = await startDaemon(t, ['--www', www, ...args], { stateDir: join(www, 'state') });
    const local = localClient(daemon.ports.http);
    await daemon.command('record', { action: 'start', name: 'take' });
    const secrets = globSync(['state/token', 'state/recordings/*', 'key.pem'], { cwd: www });
    assert.equal(secrets.length, 3);
    for (const path of secrets) assert.equal(await local.status(`/www/${path}`), 404, path);
    assert.equal(await local.status('/www/stately.txt'), 200);
  });

  test('large files, links inside the folder, and names as people write them', async (t) => {
    const [www, large] = [join(scratch(), 'my sketches'), randomBytes(12e6)];
    const names = ['Été 2/index.html', 'a b.js', 'c+d.js', 'C++ and more/R&B;1=2,3.mp3', '100%.css', 'what?.txt'];
    plant(www, { 'large.bin': large, empty: '', 'index.html': 'top', alias: { linkTo: 'a b.js' }, ...Object.fromEntries(names.map((name) => [name, name])) });
    const daemon = await startDaemon(t, ['--www', www]);
    const text = async (path) => (await fetch(`${daemon.url}/www${path}`)).text();
    for (const name of names) assert.equal(await text(`/${name.replace(/[%?]/, encodeURIComponent)}`), name);
    for (const name of names) assert.equal(await text(`/${encodeURIComponent(name)}`), name);
    assert.deepEqual(await Promise.all(['', '/', '/Été 2', '/alias', '/empty', '/a b.js?v=1&w'].map(text)), ['top', 'top', names[0], 'a b.js', '', 'a b.js']);

    const local = localClient(daemon.ports.http);
    assert.equal((await local.request('/www/%C3%89t%C3%A9%202?token=1&b=c%20d')).headers.location, './%C3%89t%C3%A9%202/?token=1&b=c%20d');
    const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');
    for (const { bytes, headers } of await Promise.all([1, 2].map(() => local.request('/www/large.bin'))))
      assert.deepEqual([digest(bytes), headers['content-length']], [digest(large), '12000000']);
    const head = await local.request('/www/a%20b.js', { method: 'HEAD' });
    assert.deepEqual([head.text, head.headers['content-length']], ['', '6']);
    assert.match(head.headers['content-type'], /javascript/);
  });
});

/** A certificate for localhost and its key, as a user would make them. */
function ownCertificate(folder) {
  const [certificate, key] = [join(folder, 'certificate.pem'), join(folder, 'key.pem')];
  const options = '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=studio -addext subjectAltName=DNS:localhost';
  execFileSync('openssl', ['req', ...options.split(' '), '-out', certificate, '-keyout', key], { stdio: 'ignore' });
  return { certificate, key, args: ['--https', '127.0.0.1:0', ...setting('http.certificate', certificate), ...setting('http.key', key)] };
}

describe('HTTPS', () => {
  /** A client that trusts one certificate only. */
  const secureClient = ({ ports }, certificateFile) =>
    client(`localhost:${ports.https}`, () => tls.connect({ host: '127.0.0.1', port: ports.https, servername: 'localhost', ca: readFileSync(certificateFile) }));

  test('the made certificate is private, lasts across restarts, and is made again if damaged', async (t) => {
    const stateDir = scratch();
    const [file, serials] = [join(stateDir, 'https.pem'), []];
    for (const isDamaged of [false, false, true]) {
      if (isDamaged) writeFileSync(file, readFileSync(file).subarray(0, -100));
      const daemon = await startDaemon(t, ['--https', '127.0.0.1:0'], { stateDir });
      assert.equal(await secureClient(daemon, file).rights(), ALL);
      assert.equal(statSync(file).mode & 0o777, 0o600);
      serials.push(new X509Certificate(readFileSync(file)).serialNumber);
      await daemon.stop();
    }
    assert.ok(serials[0] === serials[1] && serials[1] !== serials[2]);
  });

  test("a user's own certificate carries pages, files and wss://, through a stall and under the same rules", async (t) => {
    const [www, large] = [scratch(), randomBytes(3e6)];
    const { certificate, args } = ownCertificate(scratch());
    writeFileSync(join(www, 'large'), large);
    const daemon = await startDaemon(t, ['--www', www, ...args, ...setting('devices.timeout', 600)]);
    const secure = secureClient(daemon, certificate);
    assert.equal(await secure.rights({ Origin: 'null' }), 'pages');
    assert.ok((await secure.request('/www/large')).bytes.equals(large));

    const [stream, sensor, lines] = [await secure.open('/stream?streams=control'), await secure.open('/'), []];
    stream.on('message', (text) => lines.push(JSON.parse(text).control.line)).pause();
    const sent = Array.from({ length: 300 }, (_, i) => String(i).padEnd(10000, '.'));
    sent.forEach((line, i) => sensor.send(withControls('phone', 10 * i, { line })));
    sensor.ping();
    await once(sensor, 'pong');
    stream.ping();
    stream.resume();
    await until(() => lines.length >= sent.length, 'every line');
    assert.deepEqual(lines, sent);
  });

  test('a key that does not fit the certificate is a failure that says so', async () => {
    const [{ args }, { key }] = [ownCertificate(scratch()), ownCertificate(scratch())];
    const quiet = ['--osc-in', '127.0.0.1:0', '--http', '127.0.0.1:0', '--oscquery', 'none', '--osc-out', 'none', '--state-dir', scratch()];
    const { status, stderr } = await run([...quiet, ...args, ...setting('http.key', key)]);
    assert.equal(status, 1);
    assert.match(stderr, /is not the key of/);
  });
});
