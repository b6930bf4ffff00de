import { delta } from './delta/descriptor.ts';
import { iceberg } from './iceberg/descriptor.ts';
import { registerTableFormat } from './table-format.ts';

export * from './table-format.ts';

// A Delta table may publish Iceberg metadata too, which lags behind its log.
for (const format of [delta, iceberg]) registerTableFormat(format);
