import { BSON, type Document } from 'mongodb';
import { asDocument } from '../bson-type.ts';

const SHOWN_VALUES = 10;

/** Extended JSON, with long lists of values abridged. */
export function pipelineText(value: unknown, name = ''): string {
  if (Array.isArray(value)) {
    const hidden = name === '$in' || name === '$nin' ? value.length - SHOWN_VALUES : 0;
    const shown = (hidden > 0 ? value.slice(0, SHOWN_VALUES) : value).map((each) => pipelineText(each));
    return `[${shown.join()}${hidden > 0 ? `,... ${hidden} more` : ''}]`;
  }
  const document = asDocument(value);
  if (!document) return BSON.EJSON.stringify(value, { relaxed: !(value instanceof BSON.Long) });
  return `{${Object.entries(document).map(([key, field]) => `${JSON.stringify(key)}:${pipelineText(field, key)}`)}}`;
}

/** Stages travel to daemons as BSON, which keeps the type of every value. */
export function encodeStages(stages: readonly Document[]): string {
  return Buffer.from(BSON.serialize({ stages })).toString('base64');
}

export function decodeStages(encoded: string): Document[] {
  return BSON.deserialize(Buffer.from(encoded, 'base64'), { promoteValues: false }).stages;
}
