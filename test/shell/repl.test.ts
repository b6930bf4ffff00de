import { describe, expect, test } from 'vitest';
import { BIN, ENDLESS_QUERY, useCommand } from './command.ts';

const { start } = useCommand();
const [CTRL_C, CTRL_D] = ['\x03', '\x04'];

/** util-linux's `script` gives the shell a real terminal. */
async function openShell() {
  const env = { BIN, SHELL: '/bin/sh', TERM: 'xterm' };
  const shell = start(['-qec', 'exec "$BIN" -B', '/dev/null'], { program: 'script', env });
  await shell.says(/springbok> /);
  async function type(keys: string, reply: RegExp) {
    shell.stdout = '';
    shell.child.stdin.write(keys);
    await shell.says(reply);
  }
  return { shell, type };
}

describe.skipIf(process.platform !== 'linux')('the interactive shell', () => {
  test('outlives errors and Ctrl-C, and keeps its settings', async () => {
    const { shell, type } = await openShell();
    await type("SET timezone = 'Asia/Tokyo'; SELECT 6 * -- a; note\r", /-> /);
    await type("7, upper('a;\r", /-> /);
    await type("b');\r", /42\t"A;\r\nB".*springbok> /s);
    await type('SELECT nope;\r', /ERROR: .*nope.*springbok> /s);
    await type(`SELECT 100 + 1; ${ENDLESS_QUERY};\rSELECT 200 + 2;\r`, /101/);
    await type(CTRL_C, /Cancelled.*springbok> /s);
    expect(shell.stdout).not.toContain('202');
    await type('SELECT half\rtyped', /-> /);
    await type(CTRL_C, /\^C.*springbok> /s);
    await type("SELECT TIMESTAMPTZ '2024-01-01 00:00:00Z';\r", /2024-01-01 09:00:00\+09.*springbok> /s);
    shell.child.stdin.write('quit\r');
    expect((await shell.ended).status).toBe(0);
  });

  test.each([CTRL_D, 'EXIT;\r'])('ends on %j', async (keys) => {
    const { shell } = await openShell();
    shell.child.stdin.write(keys);
    expect((await shell.ended).status).toBe(0);
  });
});
