"""Writes seeded random tables as ORC, each with the same rows as Parquet beside it. SEEDS is set by the test."""
import datetime, decimal, random, pyarrow as pa, pyarrow.orc, pyarrow.parquet

decimal.getcontext().prec = 60
CODECS = ['uncompressed', 'zlib', 'snappy', 'lz4', 'zstd']

def integers(r, n, bits):
    """Runs of each shape that has an encoding of its own."""
    low, high, out = -2 ** (bits - 1), 2 ** (bits - 1) - 1, []
    any_of = lambda width: r.randrange(-2 ** (width - 1), 2 ** (width - 1))
    while len(out) < n:
        width, count = r.randint(1, bits), r.choice([1, 3, 9, 40, 600])
        base, step, shape = any_of(width), any_of(r.randint(1, width)), r.randrange(6)
        if shape == 0: run = [base] * count
        elif shape == 1: run = [base + step * at for at in range(count)]
        elif shape == 2: run = sorted((base + r.randint(0, abs(step) * 9) for _ in range(count)), reverse=step < 0)
        elif shape == 3: run = [base + (abs(step) if r.random() < 0.02 else r.randrange(9)) for _ in range(count)]
        elif shape == 4: run = [any_of(width) for _ in range(count)]
        else: run = [r.choice([low, high, 0, -1]) for _ in range(min(count, 9))]
        out += [min(high, max(low, value)) for value in run]
    return out[:n]

def texts(r, n):
    word = lambda: ''.join(r.choices("ab z'é😀\0", k=r.choice([0, 1, 3, 11, 12, 13, 40])))
    return r.choices([word() for _ in range(r.choice([3, 300]))], k=n)

def decimals(r, n, precision, scale):
    bound = lambda: 10 ** r.choice([precision, r.randint(0, precision)]) - 1
    return [decimal.Decimal(r.choice([bound(), -bound(), r.randint(-bound(), bound())])).scaleb(-scale) for _ in range(n)]

def values(r, n, type, nulls):
    t = pa.types
    lengths = lambda: [r.choice([0, 1, 2, 5]) for _ in range(n)]
    if t.is_boolean(type): out = [value > 0 for value in integers(r, n, 8)]
    elif t.is_integer(type): out = integers(r, n, type.bit_width)
    elif t.is_floating(type): out = [r.choice([r.uniform(-1e9, 1e9), 0.5, float('inf'), float('nan')]) for _ in range(n)]
    elif t.is_string(type): out = texts(r, n)
    elif t.is_binary(type): out = [r.randbytes(r.choice([0, 4, 20])) for _ in range(n)]
    elif t.is_decimal(type): out = decimals(r, n, type.precision, type.scale)
    elif t.is_date(type): out = integers(r, n, 21)
    elif t.is_timestamp(type): out = [value * r.choice([1, 1000]) for value in integers(r, n, 48)]
    elif t.is_struct(type): out = list(zip(*(values(r, n, field.type, nulls) for field in type)))
    else:
        is_map, sizes = t.is_map(type), lengths()
        items = iter(values(r, sum(sizes), type.item_type if is_map else type.value_type, nulls))
        out = [[(f'k{at}', next(items)) if is_map else next(items) for at in range(size)] for size in sizes]
    share = r.choice(nulls)
    return [None if r.random() < share else value for value in out]

TYPES = dict(
    flag=pa.bool_(), tiny=pa.int8(), small=pa.int16(), whole=pa.int32(), big=pa.int64(), other=pa.int64(),
    single=pa.float32(), twice=pa.float64(), words=pa.string(), bytes=pa.binary(), day=pa.date32(),
    cents=pa.decimal128(4, 2), price=pa.decimal128(9, 0), total=pa.decimal128(18, 4), wide=pa.decimal128(38, 18),
    moment=pa.timestamp('us'), instant=pa.timestamp('us', 'UTC'),
    numbers=pa.list_(pa.list_(pa.int32())), tags=pa.map_(pa.string(), pa.list_(pa.decimal128(7, 1))),
    place=pa.struct(dict(city=pa.string(), open=pa.bool_(), at=pa.struct(dict(x=pa.int64(), names=pa.list_(pa.string()))))),
)

def with_null_fields(array):
    """pyarrow writes a file that it misreads itself if a NULL struct's fields have values."""
    if not pa.types.is_struct(array.type): return array
    return pa.StructArray.from_arrays([with_null_fields(field) for field in array.flatten()], fields=list(array.type), mask=array.is_null())

def write(name, seed, rows, codec, **options):
    r = random.Random(seed)
    columns = {column: pa.array(values(r, rows, type, [0, 0, 0.1, 0.1, 0.9, 1]), type) for column, type in TYPES.items()}
    table = pa.table({'id': range(rows), **columns, 'place': with_null_fields(columns['place'])})
    pa.orc.write_table(table, f'{name}.orc', compression=codec, dictionary_key_size_threshold=r.choice([0, 1]),
        compression_strategy=r.choice(['speed', 'compression']), file_version='0.11' if seed % 4 == 0 else '0.12', **options)
    pa.parquet.write_table(table, f'{name}.parquet')

for seed in SEEDS: write(f'random{seed}', seed, 2500, CODECS[seed % 5], stripe_size=1 if seed % 2 else 1 << 26, batch_size=700)
for seed, codec in enumerate(CODECS): write(f'small-{codec}', seed + 1, 40, codec, stripe_size=1, batch_size=20)
