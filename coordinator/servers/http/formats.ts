import type { OutputForm } from '../../request.ts';

interface Format {
  readonly mediaType: string;
  readonly output: OutputForm;
}

export const FORMATS = {
  json: { mediaType: 'application/json', output: 'arrow' },
  arrows: { mediaType: 'application/vnd.apache.arrow.stream', output: 'arrow' },
  arrow: { mediaType: 'application/vnd.apache.arrow.file', output: 'arrow' },
  parquet: { mediaType: 'application/vnd.apache.parquet', output: 'arrow' },
  csv: { mediaType: 'text/csv', output: 'text' },
  xlsx: { mediaType: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet', output: 'text' },
  events: { mediaType: 'application/x-ndjson', output: 'text' },
} as const satisfies Record<string, Format>;

export type FormatName = keyof typeof FORMATS;
