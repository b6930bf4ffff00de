// One line on standard error that is drawn over itself, and gives way to all other output.

let isShown = false;

export function showStatus(text: string): void {
  process.stderr.write(`\r${text}\x1b[K`);
  isShown = true;
}

export function clearStatus(): void {
  if (isShown) process.stderr.write('\r\x1b[K');
  isShown = false;
}
