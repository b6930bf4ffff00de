"""Reads Iceberg tables with pyiceberg. Each argument is JSON: a table's folder, a row filter, and the folder for the rows."""
import json, pathlib, sys
import pyarrow.parquet as pq
from pyiceberg.table import StaticTable

for folder, condition, answer in map(json.loads, sys.argv[1:]):
    version = pathlib.Path(folder, 'metadata/version-hint.text').read_text()
    table = StaticTable.from_metadata(f'file://{folder}/metadata/v{version}.metadata.json')
    pathlib.Path(answer).mkdir(parents=True)
    pq.write_table(table.scan(row_filter=condition).to_arrow(), f'{answer}/rows.parquet')
