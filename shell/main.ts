import { parseArgs } from 'node:util';
import { batchToArrays, messageOf, Session, splitStatements } from '../coordinator/index.ts';

const { values } = parseArgs({
  options: {
    query: { type: 'string', short: 'q', default: '' },
    delimited: { type: 'boolean', short: 'B' },
    output_delimiter: { type: 'string', default: '\t' },
    daemons: { type: 'string', default: '0' },
  },
});
const session = await Session.open({ daemons: Number(values.daemons) });
try {
  for (const sql of splitStatements(`${values.query}\n;`).complete) {
    for await (const event of session.execute(sql, { output: 'text' })) {
      if (event.kind !== 'batch') continue;
      for (const row of batchToArrays(event.batch))
        console.log(row.map((value) => value ?? 'NULL').join(values.output_delimiter));
    }
  }
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
} finally {
  await session.close();
}
