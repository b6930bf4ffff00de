import type { Column } from '../../base/sql-text.ts';
import { destructor, fromText, kernelFunction, type Pointer, type Text } from './library.ts';

const fieldCount = kernelFunction('schema_get_count', 'pointer', 'outCount');
const fieldAt = kernelFunction('schema_get_field', 'pointer', 'count', 'outText', 'slot');
const typeToText = kernelFunction('logical_type_to_text', 'pointer', 'pointer', 'count', 'outCount');

export const destroySchema = destructor('schema');

export interface KernelField extends Column {
  /** Borrowed from the schema. */
  readonly handle: Pointer;
}

function textOfType(type: Pointer): string {
  const length: [number] = [0];
  typeToText(type, null, 0, length);
  const text = Buffer.alloc(length[0] + 1);
  typeToText(type, text, text.length, length);
  return text.toString('utf8', 0, length[0]);
}

export function fieldsOf(schema: Pointer): KernelField[] {
  const count: [number] = [0];
  fieldCount(schema, count);
  return Array.from({ length: count[0] }, (_, index) => {
    const name: Text = { ptr: null, len: 0 };
    const handle = fieldAt.create(schema, index, name);
    return { name: fromText(name), type: textOfType(handle), handle };
  });
}
