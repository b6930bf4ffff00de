"""Writes tables with pyiceberg and deltalake into a folder, and each writer's own answer as plain Parquet."""
import datetime as dt, decimal, pathlib, sys, uuid
import pyarrow as pa, pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.transforms import BucketTransform, DayTransform, HourTransform, TruncateTransform, YearTransform
from pyiceberg.types import DoubleType, LongType

out = pathlib.Path(sys.argv[1])
for name in ['iceberg', 'answers', 'loose']:
    (out / name).mkdir()
TYPES = dict(id=pa.int32(), region=pa.string(), flag=pa.bool_(), ratio=pa.float64(), amount=pa.decimal128(9, 2), day=pa.date32(),
             clock=pa.timestamp('us'), moment=pa.timestamp('us', 'UTC'), bytes=pa.binary(), tags=pa.list_(pa.string()))

def rows(first, last):
    moment = lambda n: dt.datetime(1969, 12, 30) + dt.timedelta(hours=17 * n, microseconds=1001 * n)
    return pa.Table.from_pylist([dict(
        id=n, region=['eu', 'a/b=c %41', None, "é'😀 #?"][n % 4], flag=[True, False, None][n % 3], ratio=[1.5, -2.25, None][n % 3],
        amount=decimal.Decimal(n - 5) / 4, day=dt.date(1965 + n, 1 + n % 12, 1), clock=moment(n),
        moment=moment(n % 5).replace(tzinfo=dt.timezone.utc), bytes=bytes([0, 255, n]), tags=[str(n), None],
    ) for n in range(first, last)], pa.schema(TYPES))

def answer(name, table):
    (out / 'answers' / name).mkdir()
    pq.write_table(table, out / 'answers' / name / 'rows.parquet')

catalog = SqlCatalog('local', uri='sqlite:///:memory:', warehouse=f'file://{out}/iceberg')
catalog.create_namespace('db')

table = catalog.create_table('db.sales', pa.schema(TYPES))
with table.update_spec() as spec:
    spec.add_identity('region')
    spec.add_field('day', YearTransform())
    spec.add_field('moment', HourTransform())
table.append(rows(0, 12))
table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, 'first').commit()
answer('sales_first', table.scan().to_arrow())
with table.update_spec() as spec:
    spec.remove_field('day_year')
    spec.add_field('id', BucketTransform(3))
    spec.add_field('amount', TruncateTransform(100))
    spec.add_field('clock', DayTransform())
table.append(rows(12, 20))
table.delete('id = 4 or id = 15')
with table.update_schema() as schema:
    schema.rename_column('region', 'place')
    schema.update_column('id', LongType())
    schema.add_column('score', DoubleType())
answer('sales', table.scan().to_arrow())

# Files that another program wrote have no field ids, and the name mapping finds their columns.
table = catalog.create_table('db.imported', pa.schema(TYPES))
for n in range(3):
    pq.write_table(rows(5 * n, 5 * n + 5), out / 'loose' / f'{n}.parquet')
table.add_files([f'file://{out}/loose/{n}.parquet' for n in range(3)])
with table.update_schema() as schema:
    schema.rename_column('ratio', 'share')
answer('imported', table.scan().to_arrow())

rare = rows(0, 6).append_column('key', pa.array([uuid.UUID(int=2 ** 127 - 3 + n).bytes for n in range(6)], pa.uuid())) \
    .append_column('at', pa.array([dt.time(n, 2, 3, 4) for n in range(6)])) \
    .append_column('code', pa.array([bytes([n, 200]) for n in range(6)], pa.binary(2)))
table = catalog.create_table('db.rare', rare.schema)
with table.update_spec() as spec:
    for name in ['flag', 'ratio', 'amount', 'day', 'clock', 'moment', 'at']:
        spec.add_identity(name)
    spec.add_field('key', BucketTransform(4))
table.append(rare)
answer('rare', table.scan().to_arrow())

path = out / 'delta' / 'sales'
write_deltalake(path, rows(0, 12), partition_by=['region', 'flag'])
write_deltalake(path, rows(12, 20).append_column('score', pa.array([0.5] * 8)), mode='append', schema_mode='merge')
DeltaTable(path).create_checkpoint()
DeltaTable(path).delete('id = 4 or id = 15')
answer('delta_sales', DeltaTable(path).to_pyarrow_table())
answer('delta_sales_first', DeltaTable(path, version=0).to_pyarrow_table())

path = out / 'delta' / 'typed'
write_deltalake(path, rows(5, 11), partition_by=['id', 'ratio', 'amount', 'day', 'clock', 'moment'])
answer('delta_typed', DeltaTable(path).to_pyarrow_table())
