import type { Command, Option, OptionValues } from 'commander';
import { repeated } from './flag-values.ts';
import { OWN_ENGINE_OPTIONS } from './flags.ts';
import { formatOfFile } from './format-names.ts';
import type { Pairs } from './options.ts';
import { readText } from './text-file.ts';

/** The flags that are repeated on a command line are objects in the file. */
const PAIR_KEYS: ReadonlyMap<string, string> = new Map([
  ['sources', 'source'],
  ['source', 'source'],
  ['query_options', 'query_option'],
  ['query_option', 'query_option'],
  ['variables', 'var'],
  ['var', 'var'],
]);

/** Of two options that exclude each other, a flag for one sets aside the file's other. */
const RIVALS: ReadonlyArray<readonly [string, string]> = [
  ['query', 'query_file'],
  ['delimited', 'vertical'],
  ['quiet', 'verbose'],
  ['disable_live_progress', 'live_progress'],
  ['format', 'delimited'],
  ['format', 'vertical'],
  ...OWN_ENGINE_OPTIONS.map((name) => ['impalad', name] as const),
];

/** A file's extension on the command line wins over these options in the configuration file. */
const FORMAT_OPTIONS = ['format', 'delimited', 'output_delimiter'];

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function parseObject(text: string): Record<string, unknown> {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the file, which may hold a secret.
    const position = /at position (\d+)/.exec(String(error))?.[1];
    const line = position && ` at line ${text.slice(0, Number(position)).split('\n').length}`;
    throw new Error(`it is not valid JSON${line ?? ''}`);
  }
  if (!isObject(parsed)) throw new Error('it must hold one JSON object');
  return parsed;
}

function parsePairs(key: string, value: unknown): Pairs {
  if (!isObject(value) || Object.values(value).some((item) => typeof item === 'object')) {
    throw new Error(`"${key}" must be an object of names and values`);
  }
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, String(item)]));
}

function parseValue(key: string, value: unknown, { parseArg }: Option): unknown {
  if (!parseArg) {
    if (typeof value === 'boolean') return value;
    throw new Error(`"${key}" must be true or false`);
  }
  if (typeof value !== 'string' && typeof value !== 'number') throw new Error(`"${key}" must be text or a number`);
  try {
    return parseArg(String(value), undefined);
  } catch (error) {
    throw new Error(`"${key}" is invalid. ${(error as Error).message}`);
  }
}

/** One file may serve every command, so it may hold the options of any. */
function parseConfig(text: string, program: Command): OptionValues {
  const known = [program, ...program.commands].flatMap(({ options }) => options);
  const entries = Object.entries(parseObject(text)).map(([key, value]) => {
    const pairsName = PAIR_KEYS.get(key);
    if (pairsName) return [pairsName, parsePairs(key, value)];
    if (key === 'secret') {
      if (typeof value !== 'string') throw new Error('"secret" must be text');
      return [key, value];
    }
    if (key === 'users') {
      if (!isObject(value)) throw new Error('"users" must be an object of names and their hashes');
      return [key, value];
    }
    const option = known.find((one) =>
      [one.attributeName(), one.name(), one.name().replaceAll('-', '_')].includes(key),
    );
    if (!option || key === 'config' || key === 'version') throw new Error(`there is no option "${key}"`);
    if (option.parseArg === repeated) return [key, [value].flat().flatMap((place) => parseValue(key, place, option))];
    return [option.attributeName(), parseValue(key, value, option)];
  });
  return Object.fromEntries(entries);
}

async function readConfig(path: string, program: Command): Promise<OptionValues> {
  const text = await readText(path, 'configuration file');
  try {
    return parseConfig(text, program);
  } catch (error) {
    throw new Error(`Cannot use the configuration file ${path}: ${(error as Error).message}`);
  }
}

/** A command's options: its flags, then the environment, then the configuration file, then the defaults. */
export async function resolveOptions<Options>(command: Command): Promise<Options> {
  const flags = command.opts();
  const file = flags.config ? await readConfig(flags.config, command.parent ?? command) : {};
  const isFlagged = (name: string): boolean => command.getOptionValueSource(name) === 'cli';
  const isOverruled = (name: string): boolean =>
    isFlagged(name) ||
    RIVALS.some((rivals) => rivals.includes(name) && rivals.some(isFlagged)) ||
    (FORMAT_OPTIONS.includes(name) && isFlagged('output_file') && formatOfFile(flags.output_file) !== undefined);
  return {
    ...flags,
    ...Object.fromEntries(Object.entries(file).filter(([name]) => !isOverruled(name))),
    source: { ...file.source, ...flags.source },
    allow: [...(file.allow ?? []), ...(flags.allow ?? [])],
    allow_write: [...(file.allow_write ?? []), ...(flags.allow_write ?? [])],
    query_option: { ...file.query_option, ...flags.query_option },
    var: { ...file.var, ...flags.var },
    secret: process.env.SPRINGBOK_SECRET || file.secret,
  } as Options;
}
