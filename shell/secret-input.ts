import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';

/** Reads one line from standard input. A terminal shows the prompt, and not what is typed. */
export async function readSecretLine(prompt: string): Promise<string> {
  const terminal = process.stdin.isTTY === true;
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({ input: process.stdin, output, terminal });
  if (terminal) process.stderr.write(prompt);
  try {
    for await (const line of lines)
      if (line) return line;
      else break;
    throw new Error('No password was given');
  } finally {
    lines.close();
    if (terminal) process.stderr.write('\n');
  }
}
