-- inner, with keys of different widths
SELECT region, count(*), sum(amount) FROM {sales} JOIN {customers} USING (customer) GROUP BY region

-- two large sides
SELECT s.id, reason FROM {sales} s JOIN {returns} r ON s.id = r.id AND s.customer > r.reason

-- left, right and full
SELECT count(*), count(s.id), count(r.id), count(c.name), count(p.label)
FROM {sales} s FULL JOIN {returns} r USING (id) RIGHT JOIN {customers} c ON c.customer = r.customer
LEFT JOIN {products} p ON p.product = s.product

-- semi and anti, in both directions
SELECT name FROM {customers} c
WHERE EXISTS (FROM {sales} s WHERE s.customer = c.customer AND product = 1)
  AND NOT EXISTS (FROM {returns} r WHERE r.customer = c.customer AND reason = 2)

-- NOT IN over a side with NULL keeps nothing
SELECT count(*) FROM {sales} WHERE customer NOT IN (SELECT customer FROM {returns})

-- IN gives true, false and NULL
SELECT region IN (SELECT parent FROM {products}), region IN (SELECT id FROM {nothing}), count(*) FROM {customers} GROUP BY ALL

-- correlated IN
SELECT name, region IN (SELECT reason FROM {returns} r WHERE r.customer = c.customer) FROM {customers} c

-- null-safe keys
SELECT count(*), count(region) FROM {customers} c JOIN {products} p ON c.region IS NOT DISTINCT FROM p.parent

-- a scalar subquery
SELECT id, (SELECT name FROM {customers} c WHERE c.customer = r.customer) FROM {returns} r

-- a scalar subquery with several rows fails
-- error: More than one row returned by a subquery
SELECT (SELECT id FROM {sales} s WHERE s.customer = c.customer) FROM {customers} c

-- a range join
SELECT p.product, count(*) FROM {sales} s JOIN {products} p ON s.amount BETWEEN p.product * 10 AND p.product * 12 GROUP BY 1

-- a full join without keys
SELECT c.name, p.label FROM {customers} c FULL JOIN {products} p ON c.customer < p.parent

-- as-of, with and without keys
SELECT s.id, r.id, p.product FROM {sales} s ASOF LEFT JOIN {returns} r ON s.customer = r.customer AND s.id >= r.id
ASOF JOIN {products} p ON s.amount >= p.product

-- a cross join with generated rows
SELECT label, n, v FROM {products}, range(3) t(n), (VALUES ('a'), ('b')) u(v)

-- a lateral subquery with a limit
SELECT name, id FROM {customers} c, LATERAL (FROM {sales} s WHERE s.customer = c.customer ORDER BY id DESC LIMIT 2)

-- a positional join
-- ordered
SELECT name, label FROM {customers} POSITIONAL JOIN {products}

-- an empty small side
SELECT count(*), count(n.id) FROM {sales} s LEFT JOIN {nothing} n USING (id) WHERE s.id NOT IN (FROM {nothing})

-- keys with a collation
SELECT count(*) FROM {products} a JOIN {products} b ON a.label COLLATE nocase = b.label

-- a text key matches the number that it spells, and no other
-- row: 1 | c1
-- row: 2 | c2
WITH codes AS MATERIALIZED (SELECT note FROM {sales} WHERE id < 0 UNION ALL VALUES ('1'), ('2.0'), ('2.6'), ('TEMP'))
SELECT customer, name FROM codes JOIN {customers} ON note = customer ORDER BY 1

-- a cast that the user wrote keeps its meaning
-- error: Could not convert string
SELECT count(*) FROM {products} p JOIN {customers} c ON CAST(p.label AS BIGINT) = c.customer

-- a hot key's hash is shared by a key that has no match
SELECT count(*), count(s.x) FROM (SELECT CAST(product - 1 AS DECIMAL(38,0)) AS x FROM {products}) p
LEFT JOIN (SELECT CAST(CASE WHEN id % 2 = 0 THEN -1 ELSE id END AS DECIMAL(38,0)) AS x FROM {sales}) s USING (x)

-- a hot list shares its hash with NULL
SELECT count(*), count(s.tags) FROM (SELECT CASE WHEN product > 0 THEN [NULL::BIGINT] END AS tags FROM {products}) p
LEFT JOIN {sales} s ON p.tags IS NOT DISTINCT FROM s.tags

-- EXISTS with keys of different widths
SELECT count(*) FROM {sales} s WHERE EXISTS (FROM {products} p WHERE p.product = s.customer AND p.parent <> s.product)

-- a cast of another table's column of the same name leaves a text key lenient
-- row: 1 | 1
-- row: 2 | 2
WITH codes AS MATERIALIZED (SELECT note AS customer FROM {sales} WHERE id < 0 UNION ALL VALUES ('1'), ('2.0'), ('2.6'), ('TEMP'))
SELECT CAST(c.customer AS INTEGER), (c.customer + 0)::INT FROM codes JOIN {customers} c ON codes.customer = c.customer ORDER BY 1

-- a text key is lenient in one join, and rounds by the user's cast in another
-- row: 2.0 | 2
-- row: 2.6 | 3
WITH codes AS MATERIALIZED (SELECT note FROM {sales} WHERE id < 0 UNION ALL VALUES ('2.0'), ('2.6'))
SELECT a.note, p.product FROM codes a JOIN {products} p ON a.note::BIGINT = p.product
WHERE (SELECT count(*) FROM codes b JOIN {customers} c ON b.note = c.customer) = 1 ORDER BY 1

-- computed text is a lenient key too, unless the user casts it
-- row: 1 | 2
WITH codes AS MATERIALIZED (SELECT note FROM {sales} WHERE id < 0 UNION ALL VALUES (' 2.0'), (' 2.6'))
SELECT (SELECT count(*) FROM codes JOIN {products} ON trim(note) = product), (SELECT count(*) FROM codes JOIN {products} ON ('' || trim(note))::BIGINT = product)
