import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { freePort } from '../services/support/network.ts';
import { BIN, ROOT, useCommand } from '../shell/command.ts';

const { folder, start, write } = useCommand();

const END_OF_STEP = '\n@@ end of step\n';

/** Each `sh` block of the page, with the `text` block that follows it directly, which is its standard output. */
function readSteps(page: string) {
  const blocks = page.matchAll(/^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?/gms);
  return [...blocks].map(([, commands, output = '']) => ({ commands, output }));
}

/** A line of three dots stands for any lines. */
function patternOf(output: string) {
  const parts = output.split(/^\.\.\.\n/m).map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return new RegExp(`^${parts.join('(?:.*\\n)*')}$`);
}

/** Puts `springbok` in a folder for PATH. It gives a coordinator this port, and a limit to an engine that has none. */
function installCommand(port: number) {
  const bin = join(folder, 'bin');
  mkdirSync(bin);
  const script = `#!/usr/bin/env bash
    [[ $1 == coordinator ]] && set -- "$@" --port ${port}
    [[ $1 == -i || $* == *--memory* ]] || set -- "$@" --memory 512MB
    exec '${BIN}' "$@"`;
  writeFileSync(join(bin, 'springbok'), script, { mode: 0o755 });
  return bin;
}

test("the tutorial's commands succeed in one shell, and print what the page shows", async () => {
  const port = await freePort();
  const page = readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8');
  const steps = readSteps(page.replaceAll('127.0.0.1:21050', `127.0.0.1:${port}`));
  expect(steps.filter(({ output }) => output)).toHaveLength(page.match(/^```text$/gm).length);

  const script = steps.map(({ commands }) => `${commands}printf '${END_OF_STEP}'\n`);
  // The trap stops the servers if a step fails, or if the test is stopped.
  write('tutorial.sh', `set -e\ntrap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n${script.join('')}`);
  const PATH = installCommand(port) + delimiter + process.env.PATH;
  const shell = start(['tutorial.sh'], { program: 'bash', env: { PATH, no_proxy: '127.0.0.1' } });
  const { status, stdout, stderr } = await shell.ended;

  expect(status, stderr).toBe(0);
  const outputs = stdout.replaceAll('\r\n', '\n').split(END_OF_STEP);
  for (const [at, { commands, output }] of steps.entries()) expect(outputs[at], commands).toMatch(patternOf(output));
  expect(readdirSync(folder).sort()).toEqual(['bin', 'tutorial.sh']);
});
