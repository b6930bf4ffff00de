-- semi and anti joins, with hints
SELECT STRAIGHT_JOIN c.customer FROM {customers} c LEFT SEMI JOIN [shuffle] {sales} s ON s.customer = c.customer + 1
LEFT ANTI JOIN /* +broadcast */ {products} p ON p.product = c.customer
-- is
SELECT customer FROM {customers} WHERE customer + 1 IN (SELECT customer FROM {sales}) AND customer >= 10

-- right semi and anti joins
SELECT * FROM {products} p RIGHT ANTI JOIN {customers} c ON p.product = c.region
UNION ALL SELECT * FROM {products} p RIGHT SEMI JOIN {customers} c ON p.product = c.customer
-- is
FROM {customers} WHERE region IS NULL UNION ALL FROM {customers} WHERE customer < 10

-- a join without a condition, and MINUS
SELECT a.product, b.product FROM {products} a JOIN {products} b MINUS SELECT product, product FROM {products}
-- is
SELECT a.product, b.product FROM {products} a, {products} b WHERE a.product <> b.product

-- lateral views
SELECT id, tag, `at`, again FROM {sales} LATERAL VIEW OUTER explode(tags) a AS tag LATERAL VIEW OUTER posexplode(tags) b AS `at`, again
WHERE id < 30
-- is
SELECT id, tag, again, again FROM {sales} LEFT JOIN unnest(tags) a(tag) ON true LEFT JOIN unnest(tags) b(again) ON true WHERE id < 30

-- an array as a table
SELECT item, pos, count(*) FROM {sales} s, s.tags GROUP BY 1, 2
-- is
VALUES (0, 0, 16000), (1, 1, 8000)

-- arrays of structs and maps as tables, also in a subquery
WITH t AS (SELECT product, array(named_struct('x', product, 'y', label)) s, map(label, 1) m, array(product, 1) a FROM {products})
SELECT z.x, y, key, value, (SELECT sum(item) FROM t.a) FROM t LEFT JOIN t.s z, t.m
-- is
SELECT product, label, label, 1, product + 1 FROM {products}

-- added functions in a filter, a grouping and its HAVING
SELECT nvl(note, 'none'), id DIV 6000, ndv(product), appx_median(product), count(DISTINCT product, note) FROM {sales}
WHERE datediff(day, '2024-01-01') < 200 AND nvl(note, '') NOT RLIKE '[1-3]' GROUP BY nvl(note, 'none'), id DIV 6000 HAVING id DIV 6000 <=> 1
-- is
SELECT coalesce(note, 'none'), id // 6000, approx_count_distinct(product), list_sort(list(product))[count(*) // 2 + 1],
count(DISTINCT product) FILTER (note IS NOT NULL) FROM {sales}
WHERE id // 6000 = 1 AND coalesce(note, '') NOT SIMILAR TO '.*[1-3].*' GROUP BY ALL

-- Hive's aggregates
SELECT region, sort_array(collect_set(customer % 3)), size(collect_list(region)), percentile(customer, 0.5) FROM {customers} GROUP BY 1
-- is
SELECT region, [0, 1, 2], count(region), median(customer) FROM {customers} GROUP BY 1

-- seconds to timestamps and back
SELECT CAST(customer AS TIMESTAMP), CAST(CAST(day AS TIMESTAMP) AS BIGINT) FROM {sales} WHERE id < 5
-- is
SELECT make_timestamp(customer::BIGINT * 1000000), 1704067200 FROM {sales} WHERE id < 5

-- a query that the planner cannot split
SELECT initcap(label), pmod(-product, 3) FROM {products} ORDER BY product LIMIT (SELECT 9 DIV 4 FROM {products} LIMIT 1)
-- is
VALUES ('Tea', 0), ('Tea', 2)

-- impala: NULL sorts highest, in windows too
SELECT parent, rank() OVER (ORDER BY parent DESC) FROM {products} ORDER BY parent DESC, product LIMIT 3
-- is
VALUES (NULL, 1), (3, 2), (3, 2)

-- impala: decimal averages and quotients, through a CTE, an alias and a correlated subquery
WITH shares AS (SELECT product, avg(amount) mean, sum(amount) / count(*) quotient FROM {sales} GROUP BY product)
SELECT product, mean, mean = quotient, mean * 2 twice FROM shares s
WHERE mean / 2 > (SELECT min(p.product * 0.5) FROM {products} p WHERE p.product + 1 = s.product) AND twice / 2 = mean
-- is
SELECT product, CAST(avg(amount) AS DECIMAL(20,6)) mean, true, mean * 2 FROM {sales} WHERE product BETWEEN 1 AND 10 GROUP BY 1

-- impala: the average of a volatile decimal
SELECT avg(if(random() < 0.5, 1.25, NULL)) FROM {sales}
-- is
SELECT '1.250000'

-- impala: a volatile operand has one value
SELECT count(*) FROM {sales}
WHERE nullif(cast(random() * 2 AS INT), 1) = 1 OR decode(cast(random() * 2 AS INT), 0, 0, 1, 0) IS NULL OR pmod(cast(random() * 9 AS INT) - 4, 5) NOT BETWEEN 0 AND 4
-- is
SELECT 0

-- impala: a comma binds as tightly as JOIN
SELECT count(*) FROM {products} a, {nothing} n RIGHT JOIN {products} b ON b.product = n.id
-- is
SELECT 10

-- impala: group_concat, named VALUES and a string as an alias
SELECT group_concat(x ORDER BY x) "all", group_concat(DISTINCT y, '') FROM (VALUES (("a" AS x, 'z' AS y), ("b", 'z'))) t
-- is
SELECT 'a, b', 'z'

-- impala: a recursive CTE and a lambda
WITH RECURSIVE r(n) AS (SELECT cast(1 AS BIGINT) UNION ALL SELECT n + 1 FROM r WHERE n < 2)
SELECT list_transform(array(n, 3), lambda x: x ^ 1) FROM r
-- is
VALUES ([0, 2]), ([3, 2])

-- impala: PIVOT
PIVOT (SELECT lower(label) label, product FROM {products}) ON label USING sum(product / 2.0)
-- is
SELECT '12.000000', '10.500000'

-- aliases in VALUES without AS
SELECT n, s FROM (VALUES (7 n, 'a' s), (8, 'b')) t
-- is
VALUES (7, 'a'), (8, 'b')

-- impala: a column of VALUES without an alias is named as it is written
SELECT `1 + 1`, b FROM (VALUES ((1 + 1, 2 b), (5, 6)) ORDER BY 1 DESC LIMIT 1) t
-- is
VALUES (5, 6)

-- impala: set operations go from left to right
SELECT product FROM {products} UNION SELECT 20 MINUS SELECT 4 INTERSECT SELECT product * 4 FROM {products} UNION ALL SELECT 8
-- is
VALUES (0), (8), (20), (8)

-- impala: each operand of a set operation has its own ORDER BY and LIMIT
SELECT product FROM {products} ORDER BY product DESC LIMIT 2 UNION ALL SELECT customer FROM {customers} ORDER BY customer LIMIT 1 OFFSET 3
-- is
VALUES (9), (8), (3)

-- impala: an ORDER BY after brackets, or a second one, is that of the whole
SELECT * FROM (SELECT product FROM {products} UNION ALL (SELECT 50) ORDER BY 1 DESC LIMIT 2) a
UNION ALL SELECT customer FROM {customers} ORDER BY 1 LIMIT 5 ORDER BY product DESC LIMIT 3
-- is
VALUES (50), (9), (4)

-- impala: NaN sorts lowest, by an expression, an alias, a position, a position in a star, and after a set operation
WITH t AS (SELECT product, sqrt(parent) x FROM {products})
SELECT 1, product FROM (SELECT product FROM t ORDER BY x + 1, product LIMIT 1) a
UNION ALL SELECT 2, product FROM (SELECT product, -x x FROM t ORDER BY x LIMIT 1) b
UNION ALL SELECT 3, product FROM (SELECT DISTINCT product, x FROM t ORDER BY 2 DESC, 1 LIMIT 2) c
UNION ALL SELECT 4, product FROM (SELECT * FROM t ORDER BY 2 ASC NULLS FIRST LIMIT 2) d
UNION ALL SELECT 5, product FROM (SELECT * FROM t UNION ALL (SELECT 20, -5) ORDER BY 2 LIMIT 2) e
-- is
VALUES (1, 1), (2, 1), (3, 0), (3, 8), (4, 0), (4, 1), (5, 1), (5, 20)

-- impala: NaN sorts lowest in a window and in an aggregate
SELECT max(if(product = 1, place, NULL)), group_concat(cast(product AS STRING), '' ORDER BY x DESC, product)
FROM (SELECT product, sqrt(parent) x, rank() OVER (ORDER BY sqrt(parent)) place FROM {products}) t
-- is
VALUES (1, '0896745231')

-- impala: NaN joins with nothing, even where NULL does
SELECT count(*) FROM {products} a JOIN {products} b ON sqrt(a.parent) <=> sqrt(b.parent)
-- is
VALUES (17)

-- impala: a sort key that only the select list can name
SELECT a.*, a.product + 1 FROM {products} a JOIN {products} b ON a.product = b.parent + 1 ORDER BY label, `a.product + 1` LIMIT 1
-- is
VALUES (3, 'Cup', 0, 4)

-- impala: a DOUBLE keeps its value as the sort key of an aggregate
SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY sqrt(product)), list(DISTINCT sqrt(product) ORDER BY sqrt(product)), min(COLUMNS('parent'))
FROM {products} WHERE product IN (1, 4, 9)
-- is
VALUES (2e0, [1e0, 2, 3], -1)

-- impala: NaN sorts lowest after GROUP BY ALL
SELECT is_nan(x) FROM (SELECT sqrt(parent) x, sum(product) / 2 y FROM {products} GROUP BY ALL ORDER BY x, y LIMIT 1) t
-- is
VALUES (true)
