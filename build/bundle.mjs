import { build } from 'esbuild';

const EXTERNAL = /^[^.]/;

/**
 * Node would load all that a bundle imports before running any of it. A package that is required instead loads when the
 * first module that needs it does.
 */
const requireOnFirstUse = (imported) => ({
  name: 'require-on-first-use',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: EXTERNAL }, ({ path, kind }) => {
      // Of valibot only the few functions in use are taken, which spares each start several milliseconds.
      if (kind === 'entry-point' || path === 'valibot') return undefined;
      const isRequired = kind === 'import-statement' && !imported?.test(path);
      return isRequired ? { path, namespace: 'required' } : { path, external: true };
    });
    onLoad({ filter: EXTERNAL, namespace: 'required' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
});

/**
 * Puts a program's own modules into one file, as finding and linking hundreds of files takes longer than a short query.
 * A module behind `import()` still runs on first use. Packages that match `imported` stay ES modules.
 */
export function bundle(entry, outfile, imported) {
  return build({
    entryPoints: [entry],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    plugins: [requireOnFirstUse(imported)],
  });
}
