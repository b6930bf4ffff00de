-- UNION, EXCEPT and INTERSECT
(SELECT id FROM {sales} UNION SELECT id FROM {returns}) EXCEPT (SELECT id FROM {sales} INTERSECT SELECT customer FROM {returns})

-- EXCEPT ALL and INTERSECT ALL count duplicates
SELECT customer FROM {sales} EXCEPT ALL (SELECT customer FROM {returns} INTERSECT ALL SELECT customer FROM {sales})

-- UNION BY NAME
SELECT product, label FROM {products} UNION ALL BY NAME SELECT name AS label, region FROM {customers}

-- a shared CTE is computed once
-- row: 24000
WITH drawn AS MATERIALIZED (SELECT id, random() AS r FROM {sales})
SELECT count(*) FROM drawn a JOIN drawn b ON a.id = b.id AND a.r = b.r

-- a shared CTE with a limit
-- row: 0
WITH few AS MATERIALIZED (SELECT customer FROM {sales} GROUP BY 1 LIMIT 10) SELECT count(*) FROM (FROM few EXCEPT FROM few)

-- a CTE hides a table of its name only after its definition
WITH products AS (FROM {products} WHERE product < 3) SELECT products.label FROM products

-- a recursive CTE over a table
WITH RECURSIVE tree(product, depth) AS (
  SELECT product, 0 FROM {products} WHERE parent IS NULL
  UNION ALL SELECT p.product, depth + 1 FROM {products} p JOIN tree t ON p.parent = t.product AND p.product > t.product
)
SELECT depth, count(*), sum(amount) FROM tree JOIN {sales} USING (product) GROUP BY depth

-- a recursive CTE that stops at rows it has seen
WITH RECURSIVE reach(customer) AS (SELECT 7 UNION SELECT s.customer FROM reach r JOIN {sales} s ON s.id = r.customer)
FROM reach

-- unnest in the select list, in FROM, and with ordinality
SELECT id, tag, place, unnest([1, 2]) FROM {sales}, unnest(tags) WITH ORDINALITY t(tag, place) WHERE id % 100 < 3

-- a table function over each row
SELECT product, n FROM {products}, range(product) t(n)

-- FLATTEN and KVGEN
-- row: 2 | x | 2
-- row: 2 | y | y0
SELECT id, entry.key, entry.value FROM (SELECT id, FLATTEN(KVGEN(point)) AS entry FROM {sales} WHERE id = 2) ORDER BY 2

-- two FLATTENs give every combination
-- row: 0 | a
-- row: 0 | b
-- row: 1 | a
-- row: 1 | b
SELECT FLATTEN(tags), FLATTEN(['a', 'b']) FROM {sales} WHERE id = 2 ORDER BY ALL

-- flatten of a list of lists is the kernel's own
SELECT flatten([tags, tags]) FROM {sales} WHERE id < 5
