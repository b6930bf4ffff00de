import { Binary, Decimal128, type Document } from 'mongodb';
import { SpringbokError } from '../../../../base/index.ts';
import { asDocument, bsonTypeOf } from '../bson-type.ts';
import { decimalText } from '../digits.ts';
import { columnNameOf, type Field, type FieldType, sqlTypeOf } from '../schema/field.ts';
import { WIDEN_SAMPLE } from '../url.ts';
import { Misfit, millisecondsOf, valueText } from './value-text.ts';

/** Which fields of a document become a row. */
export interface Selection {
  readonly fields: readonly Field[];
  /** Stored paths on whose sampled BSON types a pushed limit or aggregate relies, so that any other is an error. */
  readonly strictPaths: readonly string[];
  /** Set for `SELECT *`, where a top-level field that has no column would be lost. */
  readonly refusesOtherFields: boolean;
}

export interface Origin {
  readonly table: string;
  /** Whether the table's columns were inferred from only some of its documents. */
  readonly isSampled: boolean;
}

/** Takes a value that is not NULL. */
type Convert = (value: unknown) => unknown;

const RUN_AGAIN = 'If it was written just now, run the query again';
const SHOWN_CHARACTERS = 60;
const abridge = (text: string): string =>
  text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}...` : text;

function refuse(value: unknown, columnType: string, isOutsideSample = true): never {
  const shown = `${bsonTypeOf(value)} ${abridge(valueText(value))}`;
  throw new Misfit(`holds the ${shown}, which does not fit its column of ${abridge(columnType)}`, isOutsideSample);
}

function converterOf(type: FieldType, path: string, strictPaths: readonly string[]): Convert {
  const sqlType = sqlTypeOf(type);
  switch (type.kind) {
    case 'text':
      return valueText;
    case 'boolean':
      return (value) => (typeof value === 'boolean' ? value : refuse(value, sqlType));
    case 'int64':
      return (value) => (Number.isSafeInteger(value) || typeof value === 'bigint' ? value : refuse(value, sqlType));
    case 'float64':
      return (value) => {
        if (typeof value === 'number') return value;
        const isExact = typeof value === 'bigint' && Number.isSafeInteger(Number(value));
        return isExact ? Number(value) : refuse(value, sqlType);
      };
    case 'decimal':
      return (value) => {
        const isNumber = value instanceof Decimal128 || typeof value === 'number' || typeof value === 'bigint';
        if (!isNumber) refuse(value, sqlType);
        return decimalText(String(value), type.scale) ?? refuse(value, sqlType, /\d/.test(String(value)));
      };
    case 'timestamp':
      return (value) => (value instanceof Date ? BigInt(millisecondsOf(value)) * 1000n : refuse(value, sqlType));
    case 'binary':
      return (value) => (value instanceof Binary ? value.value() : refuse(value, sqlType));
    case 'list': {
      const convert = converterOf(type.element, path, []);
      const convertElement = (element: unknown): unknown => ((element ?? null) === null ? null : convert(element));
      return (value) => (Array.isArray(value) ? value.map(convertElement) : refuse(value, sqlType));
    }
    case 'struct': {
      const read = fieldsReader({ fields: type.fields, strictPaths, refusesOtherFields: true }, `${path}.`);
      return (value) => read(asDocument(value) ?? refuse(value, sqlType));
    }
  }
}

function fieldConverter(field: Field, path: string, strictPaths: readonly string[]): Convert {
  const convert = converterOf(field.type, path, strictPaths);
  if (!strictPaths.includes(path)) return (value) => (value === undefined ? null : convert(value));
  const fits = (value: unknown): boolean => {
    if (field.type.kind === 'text') return field.bsonTypes.includes(bsonTypeOf(value));
    // The column could hold such a double, but the server has not compared it as that decimal.
    if (field.type.kind === 'decimal' && typeof value === 'number') return Number.isSafeInteger(value);
    return value !== undefined;
  };
  return (value) => (fits(value) ? convert(value) : refuse(value, `${field.bsonTypes.join(' and ')} values`));
}

/** Gives the test for a field that no column has as a spelling: whether to pass it over would lose a value. */
export function isWantedIn({ fields, refusesOtherFields }: Selection): (name: string) => boolean {
  const columnNames = new Set(fields.map(({ name }) => name.toLowerCase()));
  return (name) => refusesOtherFields || columnNames.has(columnNameOf(name).toLowerCase());
}

function fieldsReader(selection: Selection, prefix: string): (document: Document) => unknown[] {
  const { fields, strictPaths } = selection;
  const slots = new Map(
    fields.flatMap((field, index) =>
      field.spellings.map((name) => [name, { index, convert: fieldConverter(field, prefix + name, strictPaths) }]),
    ),
  );
  const isWanted = isWantedIn(selection);
  return (document) => {
    const row = new Array<unknown>(fields.length);
    let name = '';
    try {
      for (name in document) {
        const value: unknown = document[name];
        const slot = slots.get(name);
        if (!slot) {
          if (isWanted(name) && value !== null) throw new Misfit('is in none of the sampled documents', true);
        } else if (row[slot.index] !== undefined) {
          const other = fields[slot.index]?.spellings.find((each) => each !== name && Object.hasOwn(document, each));
          throw new Misfit(`differs only in letter case from its field '${other}'`, false);
        } else {
          row[slot.index] = value === null ? null : slot.convert(value);
        }
      }
    } catch (error) {
      if (error instanceof Misfit) error.path.unshift(name);
      throw error;
    }
    return row;
  };
}

/** Gives the function that turns a document into a row for `buildBatch`. It throws rather than change or drop a value. */
export function documentReader({ table, isSampled }: Origin, selection: Selection): (document: Document) => unknown[] {
  const read = fieldsReader(selection, '');
  return (document) => {
    try {
      return read(asDocument(document) ?? document);
    } catch (error) {
      if (!(error instanceof Misfit)) throw error;
      const which = document._id === undefined ? 'a document' : `the document with _id ${valueText(document._id)}`;
      const advice = error.isOutsideSample ? `. ${isSampled ? WIDEN_SAMPLE : RUN_AGAIN}` : '';
      const message = `In ${table}, field '${error.path.join('.')}' of ${which} ${error.message}${advice}`;
      throw new SpringbokError('BAD_DATA', message);
    }
  };
}
