import { startUi } from '../../coordinator/index.ts';
import { say } from '../messages.ts';
import { engineOptionsOf, type UiOptions } from '../options.ts';
import { untilStopped, whenAborted } from '../stop-signals.ts';

export function runUi(options: UiOptions): Promise<void> {
  const { port, daemons, dialect, database, query_option } = options;
  const settings = { ...(dialect && { dialect }), ...(database && { database }), ...query_option };
  return untilStopped(async (stopping) => {
    const ui = await startUi({ ...engineOptionsOf(options), port, daemons, settings });
    try {
      say(`Springbok is at ${ui.url}\nCtrl-C stops it`);
      if (!options.no_browser) await ui.open().catch(() => say('Open that link in a browser'));
      await whenAborted(stopping);
    } finally {
      await ui.close();
    }
  });
}
