import { SpringbokError } from '../../../base/index.ts';

/** Why a table or partition cannot be read, said of "it". `naming` adds which one. */
export class Unreadable extends Error {}

export function naming<T>(subject: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Unreadable || error instanceof SpringbokError)) throw error;
    throw new SpringbokError('UNSUPPORTED', `Cannot read ${subject}: ${error.message}`);
  }
}

export function unsupported(what: string): never {
  throw new Unreadable(`${what}, which is not supported`);
}
