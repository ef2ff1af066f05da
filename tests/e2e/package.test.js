// Builds from a clone, installs and packs it, deletes the clone, and runs what is left.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, existsSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { before, describe, test } from 'node:test';
import { oscReceiver, sanitized, scratch, startDaemon, until } from './support/daemon.js';
import { sample } from './support/osc.js';

const folder = scratch();
const [origin, clone, prefix, staged, unpacked] = ['origin', 'clone', 'prefix', 'staged here', 'unpacked'].map((name) => join(folder, name));
const deb = join(folder, 'motiond.deb');

// Nothing of the make that runs this test, or of a git hook, may reach the ones that it runs.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(MAKE|MFLAGS|BUILD|GIT_|PREFIX|DESTDIR|SYSCONFDIR)/.test(name)));
const output = (program, ...args) => execFileSync(program, args, { encoding: 'utf8', env, stdio: 'pipe' });
const make = (...args) => output('make', '-C', clone, 'CFLAGS=-O1', ...args);
const filesIn = (root) =>
  readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name).slice(root.length));

async function assertBridges(t, root, settings) {
  const pd = await oscReceiver(t);
  const daemon = await startDaemon(t, ['-c', settings, '--osc-out', pd.to, '--set', 'http.announce=no'], {
    prefix: ['sh', '-c', 'cd / && shift && exec "$0" "$@"', join(root, 'bin/motiond')],
  });
  const subscriber = await daemon.subscribe();
  await daemon.send(sample('0', 10));
  await until(() => pd.at('/ik/hand').length && subscriber.with('ik').length);
  assert.ok(Math.abs(pd.at('/gravity')[0].values[2] - 9.81) < 0.05);
  assert.match(await (await fetch(daemon.url)).text(), /<title>/);
}

describe('installing', { skip: sanitized && 'it makes a build of its own' }, () => {
  before(() => {
    cpSync('.', origin, { recursive: true, filter: (path) => !['.git', 'build', 'node_modules'].includes(basename(path)) });
    const git = (...args) => output('git', '-C', origin, '-c', 'user.name=test', '-c', 'user.email=test@localhost', ...args);
    git('init');
    git('add', '.');
    git('commit', '--no-gpg-sign', '--no-verify', '--message', 'The working tree');
    output('git', 'clone', `file://${origin}`, clone);
    rmSync(origin, { recursive: true });
    make('install', `PREFIX=${prefix}`);
    make('deb');
    cpSync(join(clone, 'build', readdirSync(join(clone, 'build')).find((name) => name.endsWith('.deb'))), deb);
    output('dpkg-deb', '--extract', deb, unpacked);
  });

  test('uninstall removes everything but settings that were edited, which install keeps too', () => {
    const settings = join(staged, 'etc/motiond.conf');
    make('install', `DESTDIR=${staged}`);
    const unit = readFileSync(join(staged, 'usr/local/lib/systemd/system/motiond.service'), 'utf8');
    assert.match(unit, /^ExecStart=\/usr\/local\/bin\/motiond -c \/etc\/motiond\.conf$/m);
    make('uninstall', `DESTDIR=${staged}`);
    assert.deepEqual(filesIn(staged), []);

    make('install', `DESTDIR=${staged}`);
    appendFileSync(settings, '# mine\n');
    make('install', `DESTDIR=${staged}`);
    make('uninstall', `DESTDIR=${staged}`);
    assert.deepEqual(filesIn(staged), ['/etc/motiond.conf']);
    assert.match(readFileSync(settings, 'utf8'), /# mine\n$/);
  });

  test('the package depends on all that the daemon loads', () => {
    const depends = output('dpkg-deb', '--field', deb, 'Depends').split(',').map((one) => one.trim().split(' ')[0]);
    const dynamic = output('readelf', '--dynamic', join(unpacked, 'usr/bin/motiond'));
    assert.doesNotMatch(dynamic, /RPATH|RUNPATH/);
    const provided = output('dpkg-query', '--listfiles', ...depends).split('\n').map((path) => basename(path));
    const needed = [...dynamic.matchAll(/NEEDED.*\[(.*)\]/g)].map(([, library]) => library);
    assert.ok(needed.length > 3);
    for (const library of [...needed, 'libwebsockets-evlib_uv.so']) assert.ok(provided.includes(library), library);
    assert.equal(output('dpkg-deb', '--info', deb, 'conffiles'), '/etc/motiond.conf\n');
    for (const manager of ['system', 'user']) assert.ok(existsSync(join(unpacked, 'usr/lib/systemd', manager, 'motiond.service')));
  });

  test('the man page formats cleanly', () => {
    const page = join(unpacked, 'usr/share/man/man1/motiond.1.gz');
    const { stdout, stderr } = spawnSync('man', ['--warnings', '--local-file', page], { encoding: 'utf8', env: { ...env, LC_ALL: 'C' } });
    assert.equal(stderr, '');
    assert.match(stdout, /motiond \d+\.\d+\.\d+/);
  });

  test('with the checkout gone, both installations bridge a sensor', async (t) => {
    rmSync(clone, { recursive: true });
    await assertBridges(t, prefix, join(prefix, 'etc/motiond.conf'));
    await assertBridges(t, join(unpacked, 'usr'), join(unpacked, 'etc/motiond.conf'));
  });
});
