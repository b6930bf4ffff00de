import { SpringbokError } from '../../base/errors.ts';
import { Connection } from './connection.ts';
import { destructor, kernelFunction, type Pointer, toText } from './library.ts';
import { registerRowBuffers } from './row-buffer.ts';

const createEnvironment = kernelFunction('environment_create', 'slot');
const createInstance = kernelFunction('instance_create_with_options', 'pointer', 'text', 'text', 'count', 'slot');
const attach = kernelFunction('instance_attach', 'pointer', 'text', 'text', 'pointer', 'bool');
const destroyInstance = destructor('instance');

let environment: Pointer | undefined;

/** One in-memory DuckDB instance. */
export class Database {
  #handle: Pointer;

  private constructor(handle: Pointer) {
    this.#handle = handle;
  }

  static async open(settings: Readonly<Record<string, string>>): Promise<Database> {
    environment ??= createEnvironment.create();
    const [names, values] = [Object.keys(settings).map(toText), Object.values(settings).map(toText)];
    const handle = await createInstance.createAsync(environment, names, values, names.length);
    await attach.async(handle, toText('memory'), toText(':memory:'), null, true);
    registerRowBuffers(handle);
    return new Database(handle);
  }

  connect(): Connection {
    if (this.#handle === 0n) throw new SpringbokError('CANCELLED', 'The engine is closed');
    return new Connection(this.#handle);
  }

  /** Row buffers and batch streams must be dropped first. */
  async close(): Promise<void> {
    const handle = this.#handle;
    this.#handle = 0n;
    await destroyInstance.async(handle);
  }
}
