import { sizedCache } from '../../../base/caches.ts';
import { mapBounded, sumBy, throwIfCancelled } from '../../../base/index.ts';
import type { Inspection, PlanContext, ReadContext } from '../../contracts/context.ts';
import { withOwnCleanUps } from '../../contracts/read-context.ts';
import type { FormatOptions, InspectedFile } from '../../formats/format.ts';
import { formatNamed } from '../../formats/index.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { ProfileStore } from './profile-store.ts';

/** Below this, reading the files again is as quick as keeping their profiles on disk. */
const WORTH_SAVING_BYTES = 256 << 10;
const WORTH_DISTRIBUTING_BYTES = 16 << 20;

/** Weighed by the length of their JSON. */
const recentProfiles = sizedCache<NonNullable<unknown>>(64 << 20);

const keyOf = ({ format, file, options }: Inspection): string =>
  JSON.stringify([format, file.location, file.identity, file.size, options]);

export async function inspectFile({ format, file, options }: Inspection, context: ReadContext): Promise<unknown> {
  throwIfCancelled(context.signal);
  const reader = await formatNamed(format);
  return withOwnCleanUps(context, (own) => reader.inspect(file, options, own));
}

/** Files of one format with their profiles, which come from memory, from disk or from inspecting the files. */
export async function withProfiles(
  files: readonly FileInfo[],
  format: string,
  options: FormatOptions,
  context: PlanContext,
): Promise<InspectedFile<unknown>[]> {
  const { inspectsWholeFile: readsWholeFiles } = await formatNamed(format);
  const slots = files.map((file) => {
    const inspection = { format, file, options };
    const key = keyOf(inspection);
    return { inspection, key, profile: recentProfiles.get(key) };
  });
  const fill = (slot: (typeof slots)[number], profile: unknown): void => {
    if (profile === undefined) return;
    slot.profile = profile as NonNullable<unknown>;
    recentProfiles.set(slot.key, slot.profile, { size: slot.key.length + JSON.stringify(profile).length });
  };
  const unknown = (): typeof slots => slots.filter(({ profile }) => profile === undefined);

  const store = readsWholeFiles ? new ProfileStore(context.stateDirectory) : undefined;
  if (store) await mapBounded(unknown(), 16, async (slot) => fill(slot, await store.load(slot.key)));

  const missing = unknown();
  const bytes = sumBy(missing, ({ inspection }) => inspection.file.size);
  if (readsWholeFiles && bytes >= WORTH_DISTRIBUTING_BYTES) {
    const profiles = await context.inspectOnDaemons(missing.map(({ inspection }) => inspection));
    for (const [index, slot] of missing.entries()) fill(slot, profiles[index]);
  } else {
    await mapBounded(missing, readsWholeFiles ? 4 : 16, async (slot) =>
      fill(slot, await inspectFile(slot.inspection, context)),
    );
  }
  if (bytes >= WORTH_SAVING_BYTES) await store?.save(missing.map(({ key, profile }) => [key, profile]));
  return slots.map(({ inspection: { file }, profile }) => ({ file, profile }));
}
