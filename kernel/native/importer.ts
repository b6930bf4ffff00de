import * as arrow from 'apache-arrow';
import { ArrowLoan } from './arrow-to-c.ts';
import { destroySchema, fieldsOf, type KernelField } from './column-types.ts';
import { destructor, kernelFunction, type Pointer } from './library.ts';

const createImporter = kernelFunction('arrow_importer_create', 'pointer', 'pointer', 'count', 'slot');
const schemaOfImporter = kernelFunction('arrow_importer_get_schema', 'pointer', 'slot');
const feedImporter = kernelFunction('arrow_importer_append', 'pointer', 'pointer', 'bool', 'bool');
const nextChunk = kernelFunction('arrow_importer_next_chunk', 'pointer', 'slot');
const destroyImporter = destructor('arrow_importer');

export const destroyChunk = destructor('data_chunk');

/**
 * Turns Arrow rows of one schema into the kernel's chunks, which point into the same memory. An importer needs a
 * context, which only a callback gets, and must be closed before that context's connection is.
 */
export class Importer {
  readonly fields: readonly KernelField[];
  readonly #handle: Pointer;
  readonly #schema: Pointer;

  constructor(context: Pointer, fields: arrow.Field[]) {
    const loan = new ArrowLoan();
    this.#handle = createImporter.create(context, loan.schema(new arrow.Field('', new arrow.Struct(fields))), 0);
    loan.end();
    this.#schema = schemaOfImporter.create(this.#handle);
    this.fields = fieldsOf(this.#schema);
  }

  /** The columns must have the importer's types, and at least one row. The caller destroys the chunk. */
  import(columns: readonly arrow.Data[], onRelease?: () => void): Pointer {
    feedImporter(this.#handle, new ArrowLoan().rows(columns, onRelease), true, true);
    return this.#finish(nextChunk.create(this.#handle));
  }

  /** As `import`, off the event loop. Calls must not overlap. */
  async importAsync(columns: readonly arrow.Data[]): Promise<Pointer> {
    feedImporter(this.#handle, new ArrowLoan().rows(columns), true, true);
    return this.#finish(await nextChunk.createAsync(this.#handle));
  }

  close(): void {
    destroySchema(this.#schema);
    destroyImporter(this.#handle);
  }

  #finish(chunk: Pointer): Pointer {
    // Only this call makes the importer let go of the array.
    destroyChunk(nextChunk.create(this.#handle));
    return chunk;
  }
}
