// Checks what the linter cannot: that no folders import each other in a circle, and that none grows too large.

import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

/** Each may import those before it. */
const LAYERS = ['base', 'kernel', 'connectors', 'impalad', 'coordinator', 'shell'];
const MAX_FILES = 22;

const problems: string[] = [];
const files = LAYERS.flatMap((layer) =>
  readdirSync(layer, { recursive: true }).map((name) => `${layer}/${name}`),
).filter((path) => /\.tsx?$/.test(path));

/** An import counts between the two entries of the deepest folder that holds both files. */
const imports = new Map<string, Map<string, string>>(
  LAYERS.map((layer, at) => [layer, new Map(LAYERS.slice(0, at).map((lower) => [lower, '']))]),
);
for (const file of files) {
  for (const [, relative] of readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)) {
    const target = posix.join(posix.dirname(file), relative);
    const [from, to] = [file.split('/'), target.split('/')];
    const depth = from.findIndex((part, at) => part !== to[at]) + 1;
    const [importer, imported] = [from, to].map((parts) => parts.slice(0, depth).join('/'));
    if (!LAYERS.includes(to[0])) problems.push(`${file} imports ${target}, which is not in the package`);
    imports.set(importer, (imports.get(importer) ?? new Map()).set(imported, `${file} imports ${target}`));
  }
}

const done = new Set<string>();
function visit(path: readonly string[]): void {
  const entry = path.at(-1);
  if (done.has(entry)) return;
  for (const next of imports.get(entry)?.keys() ?? []) {
    const circle = [...path.slice(path.indexOf(next)), next];
    if (!path.includes(next)) visit([...path, next]);
    else
      problems.push(
        [`A cycle: ${circle.join(' > ')}`, ...circle.slice(1).map((to, at) => imports.get(circle[at]).get(to))]
          .filter(Boolean)
          .join('\n  '),
      );
  }
  done.add(entry);
}
for (const entry of imports.keys()) visit([entry]);

for (const folder of new Set(files.map(posix.dirname))) {
  const { length } = files.filter((file) => posix.dirname(file) === folder);
  if (length > MAX_FILES) problems.push(`${folder} has ${length} files, so it has more than one job`);
}

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
