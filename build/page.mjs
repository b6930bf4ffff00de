import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

// Bundles the page, with the libraries that it uses.

const outdir = 'dist/coordinator/servers/web/assets';
const { metafile } = await build({
  entryPoints: ['main.tsx', 'index.html', 'icon.svg'].map((name) => `coordinator/servers/web/page/${name}`),
  loader: { '.html': 'copy', '.svg': 'copy' },
  target: ['chrome120', 'firefox121', 'safari17.2'],
  format: 'esm',
  bundle: true,
  minify: true,
  metafile: true,
  outdir,
});

// The licences of the bundled libraries ask that a copy goes with the bundle.
const folders = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const licences = [...folders].map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.split('node_modules/').at(-1)}\n\n${readFileSync(join(folder, file), 'utf8')}`;
});
writeFileSync(join(outdir, 'LICENSES.txt'), licences.join('\n\n'));
