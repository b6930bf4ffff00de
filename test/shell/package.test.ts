import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ROOT, useCommand } from './command.ts';

const { folder, run, write } = useCommand();
const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const installed = join(folder, 'node_modules/springbok');

// Installs without a registry: npm packs it, and only its declared dependencies are linked beside it.
beforeAll(async () => {
  // A copy without scripts is packed, since `prepare` would rebuild dist/ under the other tests.
  for (const name of manifest.files) cpSync(join(ROOT, name), join(folder, 'source', name), { recursive: true });
  write('source/package.json', JSON.stringify(manifest));
  const tarball = (await run(['pack', '--offline', '--silent', './source'], { program: 'npm' })).stdout.trim();
  mkdirSync(installed, { recursive: true });
  await run(['-xzf', tarball, '-C', installed, '--strip-components=1'], { program: 'tar' });
  for (const name of Object.keys(manifest.dependencies)) {
    const link = join(folder, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', name), link);
  }
});

test('the packed command runs the demo, with its daemons and its Excel thread, and leaves no file', async () => {
  const temporary = join(folder, 'temporary');
  mkdirSync(temporary);
  const env = { TMPDIR: temporary, SPRINGBOK_HOME: temporary };
  const { status, stdout, stderr } = await run(['demo'], { program: join(installed, manifest.bin.springbok), env });
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/== SQL ==.*read_excel.*== Plan ==.*EXCHANGE.*== Result ==.*== Each daemon's share ==/s);
  expect(stdout.match(/^\| \w+ +\| \w+ +\| +\d+ \| +\d+\.\d\d \|$/gm)).toHaveLength(8);
  expect(stdout.match(/^\| daemon-\d \| +\d+,\d{3} \|/gm)).toHaveLength(2);
  expect(readdirSync(temporary)).toEqual([]);
});

test('the web page is packed', () => {
  expect(readdirSync(join(installed, 'dist/coordinator/servers/web/assets'))).toEqual(
    expect.arrayContaining(['index.html', 'main.js', 'main.css']),
  );
});

test('the packed library has types, and lets its process end', async () => {
  const program = `import { connect } from 'springbok';
    const db = await connect({ threads: 1 });
    const rows = await db.rows('SELECT ?::BIGINT AS n', [7]);
    // @ts-expect-error
    await db.rows(1).catch(() => 0);
    await db.close();
    console.log(rows);`;
  write('use.mts', program);
  write('use.mjs', program);
  expect(await run(['use.mjs'], { program: process.execPath })).toMatchObject({ status: 0, stdout: '[ { n: 7n } ]\n' });
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', 'use.mts'];
  expect(await run(flags, { program: join(ROOT, 'node_modules/.bin/tsc') })).toMatchObject({ status: 0, stdout: '' });
});
