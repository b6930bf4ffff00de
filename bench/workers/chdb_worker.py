"""The other side of engines/worker.ts. Usage: chdb_worker.py TABLES_AS_JSON THREADS"""

import json
import sys
import time

from chdb.session import Session

session = Session()
# The second and third give outer joins and empty aggregates the standard's NULLs.
session.query(
    f"SET max_threads = {int(sys.argv[2])}, join_use_nulls = 1, aggregate_functions_null_for_empty = 1,"
    " output_format_decimal_trailing_zeros = 1"
)
for table, folder in json.loads(sys.argv[1]).items():
    session.query(f"CREATE TABLE {table} ENGINE = File(Parquet, '{folder}/*.parquet')")


def send(message):
    print(json.dumps(message), flush=True)


send({})
for line in sys.stdin:
    sql = json.loads(line)
    try:
        if sql is None:
            rows = json.loads(result.bytes())["data"]
            send([[None if value == "ᴺᵁᴸᴸ" else value for value in row] for row in rows])
            continue
        start = time.perf_counter()
        result = session.query(sql, "JSONCompactStrings")
        send({"ms": (time.perf_counter() - start) * 1000})
    except Exception as error:
        send({"error": str(error)})
