import { SpringbokError } from '../../../../base/errors.ts';
import { loadHadoopConfiguration } from '../configuration.ts';
import type { Parameters } from '../webhdfs.ts';

const SETTING = 'fs.permissions.umask-mode';
const FULL_MODES = { file: 0o666, directory: 0o777 } as const;
const RIGHTS = { r: 4, w: 2, x: 1 } as const;

/** The bits of `rwx`, `r-x` and the like. */
export function bitsOf(rights: string): number {
  return Object.entries(RIGHTS).reduce((bits, [letter, bit]) => bits | (rights.includes(letter) ? bit : 0), 0);
}

/** The letters of the lowest three bits. */
export function rightsOf(bits: number): string {
  return Object.entries(RIGHTS).reduce((rights, [letter, bit]) => rights + (bits & bit ? letter : '-'), '');
}

/** Octal digits name the bits to clear. Clauses such as `u=rwx,g=rx,o=` name the bits to keep. */
export function parseUmask(text: string): number {
  if (/^\+?[0-7]{1,4}$/.test(text)) return Number.parseInt(text, 8) & 0o777;
  const kept = { u: 0, g: 0, o: 0 };
  for (const clause of text.split(/\s*,\s*/).filter(Boolean)) {
    const [, who = '', operator, rights = ''] = /^([ugoa]*)([+=-])([rwx]*)$/.exec(clause) ?? [];
    if (!operator) throw new SpringbokError('BAD_DATA', `The Hadoop setting ${SETTING} is not a umask: ${text}`);
    for (const whom of ['u', 'g', 'o'] as const) {
      if (who.includes(whom) || !/[ugo]/.test(who)) kept[whom] = operator === '-' ? 0 : bitsOf(rights);
    }
  }
  return ~((kept.u << 6) | (kept.g << 3) | kept.o) & 0o777;
}

/** HDFS leaves the umask to its clients. Below a default ACL, the NameNode takes the unmasked mode instead. */
export async function creationMode(kind: keyof typeof FULL_MODES): Promise<Parameters> {
  const umask = parseUmask((await loadHadoopConfiguration()).get(SETTING)?.trim() ?? '022');
  const mode = FULL_MODES[kind];
  return { permission: (mode & ~umask).toString(8), unmaskedpermission: mode.toString(8) };
}
