import { execSync } from 'node:child_process';
import { chmodSync, copyFileSync, rmSync } from 'node:fs';
import { bundle } from './bundle.mjs';

// Makes `dist`. It runs in the package's folder.

/** What a process or a thread starts with. The benchmarks read results with the last. */
const ENTRIES = [
  'shell/main',
  'impalad/child-main',
  'impalad/mapreduce/map-main',
  'connectors/formats/excel/worker/main',
  'kernel/arrow-values',
];

rmSync('dist', { recursive: true, force: true });
execSync('tsc --emitDeclarationOnly', { stdio: 'inherit' });
await Promise.all([
  ...ENTRIES.map((entry) => bundle(`${entry}.ts`, `dist/${entry}.js`)),
  // Results must be of the classes that the user's own program imports.
  bundle('coordinator/library.ts', 'dist/coordinator/library.js', /^apache-arrow/),
  import('./page.mjs'),
]);
copyFileSync('shell/bin.cjs', 'dist/shell/bin.cjs');
chmodSync('dist/shell/bin.cjs', 0o755);
