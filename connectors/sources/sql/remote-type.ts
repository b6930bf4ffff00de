import { parseType, printType } from '../../../base/index.ts';
import type { Sql } from './statement.ts';

/** Makes an expression of a column reference. */
export type Wrap = (reference: string) => string;

export const unchanged: Wrap = (reference) => reference;

/** How a constant, given as text, travels to the server. */
export interface Binding {
  one(text: string): Sql;
  /** What follows an expression to say that it equals one of the texts. */
  anyOf(texts: readonly string[]): Sql;
  /** False for a constant that the server would refuse or misread. */
  accepts?(text: string): boolean;
}

/** The values that a column can hold: whole multiples of 10^-scale, with the limits in that unit. */
export interface NumberRange {
  readonly scale: number;
  readonly min: bigint;
  readonly max: bigint;
}

/** The server's own equality, which an index can serve. This equality holds for all equal values, and maybe for more. */
export interface Lookup {
  /** Columns of one family can be compared with each other. */
  readonly family: string;
  readonly exact: boolean;
  readonly column: Wrap;
  readonly binding: Binding;
}

export interface ComparisonRules {
  /** An expression that the server compares exactly as the engine compares the value. */
  readonly key: Wrap;
  /** Turns a key back into the value, where the two differ. */
  readonly fromKey?: Wrap | undefined;
  readonly binding: Binding;
  /** Only where an index on the column cannot serve the key. */
  readonly lookup?: Lookup | undefined;
  /** Whether the server sorts and groups by the whole key. */
  readonly sorts: boolean;
  readonly hasMinMax: boolean;
  readonly range?: NumberRange | undefined;
  /** How many digits of a second the server keeps, if fewer than six. */
  readonly fractionDigits?: number | undefined;
}

/** A server's type, as the engine sees it. */
export interface RemoteType {
  readonly kernelType: string;
  /** What to select. */
  readonly value: Wrap;
  /** Absent if only tests for NULL can be pushed down. */
  readonly comparing?: ComparisonRules | undefined;
  /** Set for a decimal that may be wider than the kernel's. Its kernel type is then taken from the data. */
  readonly unbounded?: { readonly declaredScale: number | undefined } | undefined;
}

export function opaqueType(kernelType: string, value: Wrap = unchanged): RemoteType {
  return { kernelType, value };
}

/** A type whose values the server compares as the engine does. */
export function comparableType(
  kernelType: string,
  binding: Binding,
  traits: Partial<ComparisonRules> = {},
): RemoteType {
  const comparing = { key: unchanged, binding, sorts: true, hasMinMax: true, ...traits };
  return { kernelType, value: comparing.key, comparing };
}

export function integerRange(bits: number, unsigned = false): NumberRange {
  const count = 1n << BigInt(bits);
  return unsigned ? { scale: 0, min: 0n, max: count - 1n } : { scale: 0, min: -count / 2n, max: count / 2n - 1n };
}

export const TIMESTAMP_WITH_ZONE = 'TIMESTAMP WITH TIME ZONE';

/** The type inside an array's lists, and how many lists there are around it. */
export function itemOf(kernelType: string): { readonly type: string; readonly dimensions: number } {
  let [item, dimensions] = [parseType(kernelType), 0];
  for (; item.kind === 'list'; item = item.element) dimensions++;
  return { type: printType(item), dimensions };
}
