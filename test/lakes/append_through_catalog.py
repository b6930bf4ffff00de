"""Appends rows one at a time to a table of a REST catalog, and prints the ids that pyiceberg then reads."""
import sys
import pyarrow as pa
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import CommitFailedException

uri, name, count = sys.argv[1:]
catalog = RestCatalog('lake', uri=uri)
for id in range(int(count)):
    while True:
        try:
            catalog.load_table(name).append(pa.table({'id': pa.array([id], pa.int64()), 'writer': ['python']}))
            break
        except CommitFailedException:
            pass
print('read', len(catalog.load_table(name).scan(row_filter="writer == 'python'").to_arrow()))
