import { shortCountText, sizeText } from '../base/index.ts';
import type { Progress } from '../coordinator/index.ts';
import { clearStatus, showStatus } from './terminal/status-line.ts';
import { sizeOf } from './terminal/terminal.ts';

/** A quick statement shows no bar. */
const DELAY_MS = 400;
const FRAME_MS = 100;
const [MOST_BAR_WIDTH, LEAST_BAR_WIDTH] = [24, 6];

export interface ProgressState {
  readonly progress: Progress | undefined;
  readonly rowsReceived: number;
  readonly elapsedMs: number;
}

/** Scans are not all of a query's work, so the bar swings before the first is planned and after the last has ended. */
function barOf({ progress, elapsedMs }: ProgressState, width: number): string {
  const share = progress && progress.splitsTotal > 0 ? progress.splitsDone / progress.splitsTotal : 1;
  if (share < 1) {
    return `${'█'.repeat(Math.floor(share * width)).padEnd(width, '░')} ${`${Math.floor(100 * share)}%`.padStart(4)}`;
  }
  const room = width - 3;
  const position = Math.abs(((Math.floor(elapsedMs / FRAME_MS) + room) % (2 * room)) - room);
  return `${'░'.repeat(position)}███`.padEnd(width, '░');
}

export function progressLine(state: ProgressState, columns: number): string {
  const { progress, rowsReceived, elapsedMs } = state;
  const parts = [`${(elapsedMs / 1000).toFixed(1)} s`];
  if (progress?.splitsTotal) {
    parts.push(
      `${Math.floor(progress.splitsDone)}/${progress.splitsTotal} splits`,
      `${shortCountText(progress.rowsScanned)} rows`,
    );
  }
  if (progress?.bytesRead) parts.push(sizeText(progress.bytesRead));
  if (rowsReceived > 0) parts.push(`${shortCountText(rowsReceived)} rows out`);
  const width = Math.max(LEAST_BAR_WIDTH, Math.min(MOST_BAR_WIDTH, Math.floor(columns / 5)));
  // A line that wrapped could not be drawn over.
  return `${barOf(state, width)}  ${parts.join('  ')}`.slice(0, columns - 1);
}

/** Draws on standard error until it is stopped. */
export class ProgressBar {
  progress: Progress | undefined;
  rowsReceived = 0;
  readonly #startedAt = performance.now();
  #timer = setTimeout(() => this.#draw(), DELAY_MS);

  stop(): void {
    clearTimeout(this.#timer);
    clearStatus();
  }

  #draw(): void {
    const { progress, rowsReceived } = this;
    const elapsedMs = performance.now() - this.#startedAt;
    showStatus(progressLine({ progress, rowsReceived, elapsedMs }, sizeOf(process.stderr).columns));
    this.#timer = setTimeout(() => this.#draw(), FRAME_MS);
  }
}
