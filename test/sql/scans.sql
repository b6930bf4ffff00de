-- a plain scan keeps the order of its files
-- ordered
SELECT id, note, tags, point FROM {sales}

-- a limit takes the first rows
-- ordered
SELECT id FROM {sales} WHERE product = 3 LIMIT 700 OFFSET 5

-- an offset alone
-- ordered
SELECT id FROM {sales} OFFSET 23990

-- a union keeps the order of its branches
-- ordered
SELECT id FROM {returns} WHERE id % 5000 = 0 UNION ALL SELECT -1 UNION ALL SELECT id FROM {sales} WHERE id % 5000 = 1

-- filters on dates, text, struct fields and wider constants
SELECT id FROM {sales}
WHERE day BETWEEN '2024-02-01' AND TIMESTAMP '2024-03-01 12:00' AND note LIKE 'note 4%' AND point.x < 2.5 AND product <> 70000

-- a table with no rows
SELECT count(*), max(id), avg(id), first(id), count(DISTINCT id) FROM {nothing}

-- constants of awkward types
SELECT product, 'it''s', e'a\nb', '\x00a'::BLOB, 'nan'::DOUBLE, -0.0::DOUBLE, 1e300, 1.5::FLOAT, INTERVAL '1 month 2 us',
  TIMESTAMPTZ '1900-01-01 00:00:00+00', 170141183460469231731687303715884105727, MAP {1: [2]}, {'a b': NULL}, '101'::BIT,
  '{"a": 1}'::JSON, [1, 2]::INTEGER[2], union_value(n := 1), '12:00:00+02'::TIMETZ, uuid '00000000-0000-0000-0000-000000000001'
FROM {products}

-- a NUL character in a constant
-- whole
SELECT length(label || chr(0)) FROM {products}

-- lambdas, slices and TRY
SELECT list_transform(tags, lambda x, i: x * i + id), tags[2:], tags[:1], tags[:-:-1], note[2:4], TRY(CAST(note AS INTEGER)),
  coalesce(note, 'none'), CASE WHEN id > 3 THEN 1 END
FROM {sales} WHERE id < 30

-- two columns of one name
SELECT product AS a, label AS a, product FROM {products}

-- now() is one instant on every daemon
-- row: 1
SELECT count(DISTINCT t) FROM (SELECT CASE WHEN id >= 0 THEN now() END AS t FROM {sales})

-- a sample has its size
-- row: 100
SELECT count(*) FROM (FROM {sales} USING SAMPLE 100 ROWS)

-- a percentage limit
SELECT id FROM {sales} ORDER BY id DESC LIMIT 1%

-- a limit from a subquery
-- whole
SELECT id FROM {sales} ORDER BY id LIMIT (SELECT max(product) FROM {products})

-- a failing cast names the value and the column
-- error: Could not convert string 'Tea' to INT32
SELECT CAST(label AS INTEGER) FROM {products} WHERE product = 0

-- an unknown column
-- error: Referenced column "nope" not found
SELECT nope FROM {sales}

-- DESCRIBE of a query
DESCRIBE SELECT sum(amount) AS total, tags FROM {sales} GROUP BY ALL

-- DESCRIBE of a table
DESCRIBE {products}

-- SUMMARIZE, without its estimated quantiles
SELECT * EXCLUDE (q25, q50, q75, std), round(std::DOUBLE, 4) FROM (SUMMARIZE SELECT id, amount, note, day FROM {sales})

-- a sample by percentage has about its size
-- row: true
SELECT count(*) BETWEEN 2000 AND 2800 FROM (FROM {sales} USING SAMPLE 10% (bernoulli))

-- TABLE after a set operation, and the word pivot as a name
SELECT a.pivot FROM (SELECT product AS pivot FROM (FROM {products} UNION ALL TABLE {products})) a JOIN {products} b ON a.pivot = b.parent

-- the word insert as a name after WITH
WITH a AS (FROM {products}), b AS MATERIALIZED (FROM a) SELECT product AS insert FROM b

-- PIVOT over a subquery that repeats its values
PIVOT {products} ON parent IN (SELECT parent FROM {products} ORDER BY product DESC) USING sum(product) GROUP BY label

-- tables that a function names in an argument
WITH few AS (FROM {products} WHERE product < 3)
SELECT product FROM query_table({products}) UNION ALL SELECT f.product FROM query_table(few) f
UNION ALL SELECT customer FROM query_table([{products}, {customers}], true) UNION ALL FROM query('SELECT product FROM ' || 'few;')

-- histogram_values of a table
SELECT bin, count FROM histogram_values({sales}, product + 1, bin_count := 4)
