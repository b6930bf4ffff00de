import { SpringbokError } from '../../../base/index.ts';

export const MAX_RECORD_MEGABYTES = 64;

/** A value, and the line on which its record starts. */
export interface Example {
  readonly value: string;
  readonly line: number;
}

export function badLine(location: string, line: number, problem: string): SpringbokError {
  return new SpringbokError('BAD_DATA', `Cannot read '${location}', line ${line}: ${problem}`);
}

export function pastLimit(location: string, line: number, problem: string): SpringbokError {
  return new SpringbokError('LIMIT_EXCEEDED', `Cannot read '${location}', line ${line}: ${problem}`);
}

export function excerpt(value: string): string {
  return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
}
