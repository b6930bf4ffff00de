-- windows by partition, with frames
SELECT id, rank() OVER (PARTITION BY customer ORDER BY amount), lead(note, 2, 'x' IGNORE NULLS) OVER (PARTITION BY customer, product ORDER BY id),
  sum(amount) OVER (PARTITION BY day ORDER BY id RANGE BETWEEN 3 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW),
  count(*) FILTER (WHERE id % 2 = 0) OVER (PARTITION BY customer % 10), first(id ORDER BY amount DESC, id) OVER (PARTITION BY day)
FROM {sales}

-- rows are numbered in the order of the files
-- ordered
SELECT row_number() OVER (), id FROM {sales} WHERE product = 1

-- numbering and ranking over all rows
SELECT id, row_number() OVER (ORDER BY amount DESC, id), rank() OVER (ORDER BY note NULLS FIRST) FROM {sales}

-- a sort after a ranking by its first key
-- ordered
SELECT id, rank() OVER (ORDER BY note) FROM {sales} ORDER BY note, id DESC

-- other windows over all rows
SELECT id, sum(amount) OVER (ORDER BY id), ntile(7) OVER (ORDER BY id), amount / sum(amount) OVER (), count(*) OVER () FROM {sales}

-- QUALIFY
SELECT customer, id FROM {sales} QUALIFY row_number() OVER (PARTITION BY customer ORDER BY id DESC) <= 2

-- a full sort
-- ordered
SELECT id FROM {sales} ORDER BY note DESC NULLS FIRST, tags, point, amount, id

-- a sort on one value that most rows share
-- ordered
SELECT id > 23000 FROM {sales} ORDER BY 1 DESC

-- order survives a projection and a filter
-- ordered
SELECT id + 1 FROM (FROM {sales} ORDER BY amount, id LIMIT 9000) WHERE product > 2

-- top-N with an offset
-- ordered
SELECT id, note FROM {sales} ORDER BY note NULLS LAST, id DESC LIMIT 20 OFFSET 10

-- a sort with a collation
-- ordered
SELECT product FROM {products} ORDER BY label COLLATE nocase, product

-- totals over all rows
SELECT id, amount / sum(amount) OVER (), count(DISTINCT note) FILTER (WHERE id < 20) OVER (), median(id) OVER () FROM {sales}

-- a sort with an offset alone
-- ordered
SELECT id FROM {sales} ORDER BY amount, id OFFSET 9001

-- a limit too large to gather
-- ordered
SELECT id, n FROM {sales}, range(60) t(n) ORDER BY n, id LIMIT 30 OFFSET 1000000
