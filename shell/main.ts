import { reportError } from './messages.ts';
import { createProgram } from './program.ts';

// Whoever reads the messages may go away, as in `2>&1 | head`.
process.stderr.on('error', () => undefined);

/** Every user of the machine can list a process's arguments. A new title takes their place. */
async function hideArguments(): Promise<void> {
  const words = ['springbok', ...process.argv.slice(2)];
  // The engine's code loads only for a command that needs it.
  if (!words.some((word) => /:\/\/|passw|secret|token/i.test(word))) return;
  const title = words.map((await import('../coordinator/index.ts')).hideSecrets).join(' ');
  if (title !== words.join(' ')) process.title = title;
}

try {
  await hideArguments();
  await createProgram().parseAsync();
} catch (error) {
  reportError(error);
  process.exitCode = 1;
}
