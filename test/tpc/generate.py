"""Usage: generate.py tpch|tpcds SCALE. Writes Parquet tables and a manifest with the queries to the current folder."""

import json
import math
import sys
from importlib.resources import files
from pathlib import Path

import duckdb

GENERATORS = {"tpch": "dbgen", "tpcds": "dsdgen"}
LARGEST_SINGLE_FILE_TABLE = 300
FILES_PER_TABLE = 4
ORDINARY_ROW_GROUP = 122_880
SMALL_SCALE_GROUPS_PER_FILE = 3
WORK_FILE = "work.duckdb"


def connect(suite, scale):
    # Large scales go through a file, so that memory stays bounded.
    database = WORK_FILE if scale > 1 else ":memory:"
    db = duckdb.connect(database, config={"autoinstall_known_extensions": False, "memory_limit": "4GB"})
    db.execute("SET enable_progress_bar = false")
    # DuckDB checks its makers' signature on the extension as it loads it.
    folder = files(f"duckdb_extension_{suite}") / "extensions" / f"v{duckdb.__version__}"
    db.load_extension(str(folder / f"{suite}.duckdb_extension"))
    return db


def write_table(db, table, scale):
    Path(table).mkdir()
    (rows,) = db.execute(f"SELECT count(*) FROM {table}").fetchone()
    parts = FILES_PER_TABLE if rows > LARGEST_SINGLE_FILE_TABLE else 1
    for part in range(parts):
        start, end = rows * part // parts, rows * (part + 1) // parts
        group = ORDINARY_ROW_GROUP
        if parts > 1 and scale < 1:
            group = min(group, math.ceil((end - start) / SMALL_SCALE_GROUPS_PER_FILE))
        # The writer cuts row groups only between the chunks that it is given, so each group is a query of its own.
        slices = " UNION ALL ".join(
            f"SELECT * FROM {table} WHERE rowid >= {first} AND rowid < {min(first + group, end)}"
            for first in range(start, max(end, 1), group)
        )
        db.execute(f"COPY ({slices}) TO '{table}/part-{part}.parquet' (COMPRESSION snappy, ROW_GROUP_SIZE {group})")


def generate(db, suite, scale):
    if suite == "tpch" and scale > 1:
        steps = math.ceil(scale)
        for step in range(steps):
            db.execute(f"CALL dbgen(sf = {scale}, children = {steps}, step = {step})")
    else:
        db.execute(f"CALL {GENERATORS[suite]}(sf = {scale})")


def main(suite, scale):
    db = connect(suite, scale)
    generate(db, suite, scale)
    # One thread keeps the rows in order and the row groups whole.
    db.execute("SET threads = 1")
    tables = [name for (name,) in db.execute("SHOW TABLES").fetchall()]
    for table in tables:
        write_table(db, table, scale)
    texts = db.execute(f"SELECT query_nr, query FROM {suite}_queries() ORDER BY query_nr").fetchall()
    queries = [{"name": f"q{number:02}", "sql": sql.strip().rstrip(";")} for number, sql in texts]
    db.close()
    Path(WORK_FILE).unlink(missing_ok=True)
    Path("manifest.json").write_text(json.dumps({"tables": tables, "queries": queries}))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
