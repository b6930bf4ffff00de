"""The other side of engines/worker.ts. Usage: datafusion_worker.py TABLES_AS_JSON THREADS"""

import json
import sys

from datafusion import SessionConfig, SessionContext
from serve import serve, text_of

context = SessionContext(SessionConfig().with_target_partitions(int(sys.argv[2])))
for table, folder in json.loads(sys.argv[1]).items():
    context.register_parquet(table, folder)
# Otherwise 0.06 + 0.01 is a float just below 0.07, which changes answers.
context.sql("SET datafusion.sql_parser.parse_float_as_decimal = true")


def rows_of(batch):
    return zip(*([text_of(value) for value in column.to_pylist()] for column in batch.columns))


serve(lambda sql: context.sql(sql).collect(), lambda batches: [row for batch in batches for row in rows_of(batch)])
