import { reportError } from './messages.ts';
import { createProgram } from './program.ts';

// Whoever reads the messages may go away, as in `2>&1 | head`.
process.stderr.on('error', () => undefined);

try {
  await createProgram().parseAsync();
} catch (error) {
  reportError(error);
  process.exitCode = 1;
}
