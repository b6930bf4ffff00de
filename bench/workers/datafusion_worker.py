"""The other side of engines/worker.ts. Usage: datafusion_worker.py TABLES_AS_JSON THREADS"""

import json
import sys
import time

from datafusion import SessionConfig, SessionContext

context = SessionContext(SessionConfig().with_target_partitions(int(sys.argv[2])))
for table, folder in json.loads(sys.argv[1]).items():
    context.register_parquet(table, folder)
# Otherwise 0.06 + 0.01 is a float just below 0.07, which changes answers.
context.sql("SET datafusion.sql_parser.parse_float_as_decimal = true")


def send(message):
    print(json.dumps(message), flush=True)


def rows_of(batch):
    columns = [[None if value is None else str(value) for value in column.to_pylist()] for column in batch.columns]
    return zip(*columns)


send({})
for line in sys.stdin:
    sql = json.loads(line)
    try:
        if sql is None:
            send([row for batch in batches for row in rows_of(batch)])
            continue
        start = time.perf_counter()
        batches = context.sql(sql).collect()
        send({"ms": (time.perf_counter() - start) * 1000})
    except Exception as error:
        send({"error": str(error)})
