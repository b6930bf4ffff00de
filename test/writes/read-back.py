"""Prints the rows of each file that is named as `reader=path`, as JSON with every value as text."""
import csv, json, sys
import openpyxl, pyarrow as pa, pyarrow.parquet as pq

def delimited(path, delimiter, header=True):
    with open(path, newline='', encoding='utf-8-sig') as file:
        # Like most readers, csv.DictReader skips blank lines.
        return [row for row in csv.reader(file, delimiter=delimiter, strict=True) if row][header:]

def parsed(text):
    return json.loads(text, parse_int=str, parse_float=str, parse_constant=lambda word: 1 / 0)

def text_of(path):
    return open(path, encoding='utf-8', newline='').read()

def of_table(table):
    return [list(row.values()) for row in table.to_pylist()]

READERS = {
    'csv': lambda path: delimited(path, ','),
    'tsv': lambda path: delimited(path, '\t'),
    'bare': lambda path: delimited(path, '\t', False),
    'json': lambda path: [list(row.values()) for row in parsed(text_of(path))],
    'jsonl': lambda path: [list(parsed(line).values()) for line in text_of(path).split('\n')[:-1]],
    'answer': lambda path: parsed(text_of(path))['rows'],
    'events': lambda path: [row for line in text_of(path).split('\n')[:-1] for row in parsed(line).get('rows', [])],
    'parquet': lambda path: of_table(pq.read_table(path)),
    'arrow': lambda path: of_table(pa.ipc.open_file(path).read_all()),
    'arrows': lambda path: of_table(pa.ipc.open_stream(path).read_all()),
    'xlsx': lambda path: list(openpyxl.load_workbook(open(path, 'rb')).active.values)[1:],
}

files = [argument.split('=', 1) for argument in sys.argv[1:]]
rows = [[[None if value is None else str(value) for value in row] for row in READERS[reader](path)] for reader, path in files]
print(json.dumps(rows))
