import type { Document } from 'mongodb';
import type { StoredField } from './stored-field.ts';

/** The server's `$toLower` changes only ASCII letters, so the others are listed in their usual cases. */
function foldedSpellings(name: string): string[] {
  const cases = [name, name.toLowerCase(), name.toUpperCase(), name.replace(/^./u, (first) => first.toUpperCase())];
  return cases.map((each) => each.replace(/[A-Z]/g, (letter) => letter.toLowerCase()));
}

/** The `{k, v}` pairs of a document whose names are among these in any letter case. */
function pairsNamed(document: unknown, names: readonly string[], conditions: readonly Document[]): Document {
  const isNamed = { $in: [{ $toLower: '$$this.k' }, [...new Set(names.flatMap(foldedSpellings))]] };
  return { $filter: { input: { $objectToArray: document }, cond: { $and: [isNamed, ...conditions] } } };
}

const isMissing = (path: string): Document => ({ $eq: [{ $type: `$${path}` }, 'missing'] });

/** An expression for whether a document lacks all these paths, and has a field on the way in another letter case. */
export function hasOtherSpelling(paths: readonly string[]): Document {
  const steps = paths.map((path) => path.split('.'));
  const checks = steps.flatMap((names) =>
    names.map((_, depth) => {
      const parent = depth === 0 ? '$$ROOT' : `$${names.slice(0, depth).join('.')}`;
      const document = { $cond: [{ $eq: [{ $type: parent }, 'object'] }, parent, {}] };
      const known = steps.map((each) => each[depth] as string);
      const isOther = [{ $not: { $in: ['$$this.k', known] } }, { $ne: ['$$this.v', null] }];
      return { $gt: [{ $size: pairsNamed(document, known, isOther) }, 0] };
    }),
  );
  return { $cond: [{ $and: paths.map(isMissing) }, { $or: checks }, false] };
}

/** A query for the documents of which `isRespelt` is true. An index finds those that may be, as its nulls. */
export function matchOtherSpellings({ paths: [path, ...others], isRespelt }: StoredField): Document | undefined {
  if (!isRespelt || others.length > 0 || !/^\w+$/.test(path)) return isRespelt && { [path]: null, $expr: isRespelt };
  // The server checks a schema several times as fast as an expression.
  const anyCase = path.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
  const $jsonSchema = { patternProperties: { [`^${anyCase}\\z`]: { bsonType: 'null' } } };
  return { [path]: { $eq: null, $exists: false }, $nor: [{ $jsonSchema }] };
}
