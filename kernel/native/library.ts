import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import koffi from 'koffi';
import { LRUCache } from 'lru-cache';
import { cancelled, type ErrorCode, SpringbokError } from '../../base/errors.ts';
import { KernelError, messageOf, Semaphore } from '../../base/index.ts';

/** A C pointer. None leaves `kernel/native/`. */
export type Pointer = bigint;

const MEGABYTE = 1024 * 1024;

// The parser and binder recurse: koffi's default stacks overflow at 40 nested subqueries.
koffi.config({ ...koffi.config(), sync_stack_size: 16 * MEGABYTE, async_stack_size: 16 * MEGABYTE });

function libraryPath(): string {
  const bindings = createRequire(import.meta.url).resolve('@duckdb/node-bindings');
  const manifest = `@duckdb/node-bindings-${process.platform}-${process.arch}/package.json`;
  const file = { darwin: 'libduckdb.dylib', win32: 'duckdb.dll' }[process.platform as string] ?? 'libduckdb.so';
  return join(dirname(createRequire(bindings).resolve(manifest)), file);
}

export const library = koffi.load(libraryPath());

/** `duckdb_v2_str`: borrowed UTF-8 bytes. */
export const TEXT = koffi.struct({ ptr: 'void *', len: 'uint64_t' });

export interface Text {
  ptr: Pointer | Buffer | null;
  len: number;
}

export function toText(value: string): Text {
  const bytes = Buffer.from(value);
  return { ptr: bytes, len: bytes.length };
}

export function fromText({ ptr, len }: Text): string {
  return len === 0 ? '' : Buffer.from(koffi.view(ptr, len)).toString();
}

type ParameterType =
  'pointer' | 'slot' | 'text' | 'outText' | 'cString' | 'count' | 'outCount' | 'int' | 'outInt' | 'outDouble' | 'bool';

const PARAMETER_TYPES = {
  pointer: 'void *',
  /** An output handle, or the slot that a destructor clears. */
  slot: koffi.inout(koffi.pointer('void *')),
  text: koffi.pointer(TEXT),
  outText: koffi.out(koffi.pointer(TEXT)),
  cString: 'const char *',
  count: 'uint64_t',
  outCount: koffi.out(koffi.pointer('uint64_t')),
  int: 'int',
  outInt: koffi.out(koffi.pointer('int')),
  outDouble: koffi.out(koffi.pointer('double')),
  bool: 'bool',
};

type ForeignFunction = ReturnType<typeof library.func>;

function declare(name: string, parameters: readonly ParameterType[]): () => ForeignFunction {
  let declared: ForeignFunction | undefined;
  return () => {
    declared ??= library.func(
      `duckdb_v2_${name}`,
      'int',
      parameters.map((parameter) => PARAMETER_TYPES[parameter]),
    );
    return declared;
  };
}

const errorText = declare('error_info_get_text', ['pointer', 'outText']);
const errorDestroy = declare('error_info_destroy', ['slot']);

const CODE_BY_KIND: Readonly<Record<string, ErrorCode>> = {
  'Out of Memory': 'LIMIT_EXCEEDED',
  Permission: 'ACCESS_DENIED',
  IO: 'BAD_DATA',
  INTERNAL: 'INTERNAL',
  FATAL: 'INTERNAL',
  'Not implemented': 'UNSUPPORTED',
};

/** Our own errors that callbacks have thrown. The kernel carries only text, so it is given their numbers. */
const callbackErrors = new LRUCache<string, SpringbokError>({ max: 256 });
const CALLBACK_ERROR = 'springbok_callback_error_';
let callbackErrorCount = 0;

function takeError(name: string, slot: [Pointer | null]): SpringbokError {
  if (!slot[0]) return new SpringbokError('INTERNAL', `The kernel call ${name} failed`);
  const text: Text = { ptr: null, len: 0 };
  errorText()(slot[0], text);
  const message = fromText(text).replace(/\s*Stack Trace:.*/s, '');
  errorDestroy()(slot);
  const thrown = callbackErrors.get(message.slice(message.indexOf(CALLBACK_ERROR)));
  if (thrown) return thrown;
  const kind = /^([\w ]+?) Error: /.exec(message)?.[1] ?? '';
  if (kind === 'INTERRUPT') return cancelled();
  const excerptAt = message.search(/\n *LINE \d+: /);
  const problem = excerptAt < 0 ? message : message.slice(0, excerptAt).trimEnd();
  const excerpt = message.slice(problem.length);
  return new KernelError(CODE_BY_KIND[kind] ?? 'INVALID_QUERY', { kind, problem, excerpt });
}

// Kernel calls share libuv's pool with file and DNS work, which would freeze if they filled it.
const poolSize = Number(process.env.UV_THREADPOOL_SIZE) || 4;
/** With so few threads, long statements must take turns, or three of them would keep all others waiting. */
export const HAS_SMALL_POOL = poolSize < 16;
const backgroundCalls = new Semaphore(Math.max(1, Math.floor(poolSize * 0.75)));

/** koffi does not keep a buffer alive while a thread uses it. */
const argumentsInUse = new Set<unknown[]>();

export function callInBackground(foreign: ForeignFunction, args: unknown[]): Promise<number> {
  argumentsInUse.add(args);
  return new Promise<number>((resolve, reject) => {
    foreign.async(...args, (error: unknown, status: number) => (error ? reject(error) : resolve(status)));
  }).finally(() => argumentsInUse.delete(args));
}

const inBackground: typeof callInBackground = (foreign, args) =>
  backgroundCalls.run(() => callInBackground(foreign, args));

/** A C function that reports failure through its last parameter. Callers omit that parameter. */
export interface KernelFunction {
  /** Runs on the event loop, so it is only for calls that neither compute nor wait for a lock. */
  (...args: unknown[]): void;
  async(...args: unknown[]): Promise<void>;
  /** For a function whose last own parameter receives a new handle. */
  create(...args: unknown[]): Pointer;
  createAsync(...args: unknown[]): Promise<Pointer>;
}

export function kernelFunction(name: string, ...parameters: ParameterType[]): KernelFunction {
  const foreign = declare(name, [...parameters, 'slot']);
  const call = (...args: unknown[]): void => {
    const error: [Pointer | null] = [null];
    if (foreign()(...args, error) !== 0) throw takeError(name, error);
  };
  const callAsync = async (...args: unknown[]): Promise<void> => {
    const error: [Pointer | null] = [null];
    if ((await inBackground(foreign(), [...args, error])) !== 0) throw takeError(name, error);
  };
  return Object.assign(call, {
    async: callAsync,
    create(...args: unknown[]): Pointer {
      const handle: [Pointer | null] = [null];
      call(...args, handle);
      return handle[0] ?? 0n;
    },
    async createAsync(...args: unknown[]): Promise<Pointer> {
      const handle: [Pointer | null] = [null];
      await callAsync(...args, handle);
      return handle[0] ?? 0n;
    },
  });
}

export function destructor(kind: string): { (handle: Pointer): void; async(handle: Pointer): Promise<void> } {
  const foreign = declare(`${kind}_destroy`, ['slot']);
  return Object.assign((handle: Pointer): void => void foreign()([handle]), {
    async: async (handle: Pointer): Promise<void> => void (await inBackground(foreign(), [[handle]])),
  });
}

export const contextFactory = kernelFunction('context_get_factory', 'pointer', 'slot');

const errorSetCode = declare('error_info_set_code', ['pointer', 'int']);
const errorSetText = declare('error_info_set_text', ['pointer', 'text']);
const GENERIC_API_ERROR = 1;

/** Registers a function that the kernel calls with `arity` pointers. It runs on the event loop while the kernel's thread waits. */
export function plainCallback(arity: number, body: (...args: Pointer[]) => void): Pointer {
  return koffi.register(body, koffi.pointer(koffi.proto('void', Array<string>(arity).fill('void *'))));
}

/** A callback that also has an error slot. What it throws fails the statement, and a `SpringbokError` stays as it is. */
export function kernelCallback(arity: number, body: (...args: Pointer[]) => void): Pointer {
  return plainCallback(arity + 1, (...args) => {
    try {
      body(...args.slice(0, arity));
    } catch (error) {
      const info = koffi.decode(args[arity], 'void *');
      errorSetCode()(info, GENERIC_API_ERROR);
      const text = error instanceof SpringbokError ? `${CALLBACK_ERROR}${++callbackErrorCount}` : messageOf(error);
      if (error instanceof SpringbokError) callbackErrors.set(text, error);
      errorSetText()(info, toText(text));
    }
  });
}

/**
 * Node's last step before the C library's `exit` is to join libuv's threads, and one that waits for a callback never
 * ends. So if callbacks may be due, an idle thread is made to call `exit` itself when libuv ends it.
 */
export function exitDespiteCallbacks(areDue: () => boolean): void {
  if (!isMainThread || process.platform === 'win32') return;
  process.on('exit', (status) => {
    if (!areDue()) return;
    const libc = koffi.load(null);
    const key: [number] = [0];
    libc.func('pthread_key_create', 'int', [koffi.inout('size_t *'), 'void *'])(key, libc.symbol('exit'));
    // A destructor is not called for 0, and only the low byte of a status counts.
    libc.func('pthread_setspecific', 'int', ['size_t', 'size_t']).async(key[0], 256 + (status & 255), () => {});
  });
}
