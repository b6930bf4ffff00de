import { quoteText } from '../base/index.ts';
import { kernelPath, spellingsOf } from '../connectors/index.ts';
import type { Kernel } from '../kernel/index.ts';

const SETTINGS_OF_ONE_STATEMENT = [
  'TimeZone',
  'arrow_lossless_conversion',
  'enable_progress_bar',
  'enable_progress_bar_print',
];

/** The second line of defence, behind the checks of each query and each path. URLs never reach the kernel. */
export async function confineKernel(kernel: Kernel, locations: readonly string[]): Promise<void> {
  // The kernel checks a path both with its wildcards escaped and as it is.
  const paths = (await spellingsOf(locations)).flatMap((path) => [quoteText(path), kernelPath(path)]);
  await kernel.extendSetUp([
    `SET allowed_directories = [${paths.join(', ')}]`,
    `SET allowed_paths = [${paths.join(', ')}]`,
    `SET allowed_configs = [${SETTINGS_OF_ONE_STATEMENT.map(quoteText).join(', ')}]`,
    'SET enable_external_access = false',
    'SET lock_configuration = true',
  ]);
}
