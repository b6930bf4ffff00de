// Lets npm scripts work on a fresh clone. Plain JavaScript, because tsx is among the things not yet installed.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const root = new URL('..', import.meta.url);

// npm writes this file last, so an interrupted install is done again.
if (!existsSync(new URL('node_modules/.package-lock.json', root))) {
  // npm's report goes to standard error, as the caller's standard output may be read by a program.
  const { status } = spawnSync('npm ci --include=dev', { cwd: root, shell: true, stdio: ['ignore', 2, 2] });
  process.exitCode = status ?? 1;
}
