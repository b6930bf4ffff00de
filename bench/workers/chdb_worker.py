"""The other side of engines/worker.ts. Usage: chdb_worker.py TABLES_AS_JSON THREADS"""

import json
import sys

from chdb.session import Session
from serve import serve

session = Session()
# The second and third give outer joins and empty aggregates the standard's NULLs.
session.query(
    f"SET max_threads = {int(sys.argv[2])}, join_use_nulls = 1, aggregate_functions_null_for_empty = 1,"
    " output_format_decimal_trailing_zeros = 1"
)
for table, folder in json.loads(sys.argv[1]).items():
    session.query(f"CREATE TABLE {table} ENGINE = File(Parquet, '{folder}/*.parquet')")


def rows_of(result):
    return [[None if value == "ᴺᵁᴸᴸ" else value for value in row] for row in json.loads(result.bytes())["data"]]


serve(lambda sql: session.query(sql, "JSONCompactStrings"), rows_of)
