import { arrow } from './arrow/descriptor.ts';
import { avro } from './avro/descriptor.ts';
import { csv } from './csv/descriptor.ts';
import { delimited } from './delimited/descriptor.ts';
import { excel } from './excel/descriptor.ts';
import { json } from './json/descriptor.ts';
import { lines, log, regex } from './log/descriptor.ts';
import { orc } from './orc/descriptor.ts';
import { parquet } from './parquet/descriptor.ts';
import { registerFormat } from './registry.ts';
import { sequence } from './sequence/descriptor.ts';
import { xml } from './xml/descriptor.ts';

export * from './registry.ts';

for (const format of [parquet, delimited, regex, avro, orc, sequence, csv, json, lines, log, xml, excel, arrow])
  registerFormat(format);
