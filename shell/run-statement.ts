import { writeFile } from 'node:fs/promises';
import type { QueryProfile, Session } from '../coordinator/index.ts';
import { causeOf, say } from './messages.ts';
import type { ShellOptions } from './options.ts';
import { formatFor, planFormat } from './output/formats.ts';
import type { Printer } from './output/printer.ts';
import { print } from './output/standard-output.ts';

async function saveProfile(profile: QueryProfile, file: string): Promise<void> {
  await writeFile(file, `${JSON.stringify(profile, null, 2)}\n`).catch((error: unknown) => {
    throw new Error(`Cannot write the profile to ${file}: ${causeOf(error)}`);
  });
}

/** Prints one statement's result, and gives its profile if it has one. */
export async function runStatement(
  session: Session,
  sql: string,
  options: ShellOptions,
  signal: AbortSignal,
): Promise<QueryProfile | undefined> {
  const format = await formatFor(options);
  const startedAt = performance.now();
  let printer: Printer | undefined;
  let profile: QueryProfile | undefined;
  let rows: number | undefined;
  for await (const event of session.execute(sql, { output: 'text', signal })) {
    if (event.kind === 'columns') {
      printer = (event.isPlan ? planFormat : format)(event.columns);
      rows = event.isPlan ? undefined : 0;
    } else if (event.kind === 'batch') {
      if (rows !== undefined) rows += event.batch.numRows;
      await print(printer?.add(event.batch) ?? [], signal);
    } else if (event.kind === 'info') {
      say(event.text);
    } else if (event.kind === 'profile') {
      profile = event.profile;
    }
  }
  await print(printer?.end?.() ?? [], signal);
  if (rows !== undefined && !options.quiet) {
    const seconds = ((performance.now() - startedAt) / 1000).toFixed(2);
    say(`Fetched ${rows} ${rows === 1 ? 'row' : 'rows'} in ${seconds} s`);
  }
  if (profile && options.show_profiles) say(profile.plan.join('\n'));
  if (profile && options.profile_output) await saveProfile(profile, options.profile_output);
  return profile;
}
