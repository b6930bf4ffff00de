import type { Document } from 'mongodb';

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
