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

-- running totals over all rows
SELECT id, sum(amount) OVER w, count(note) OVER w, count(*) FILTER (WHERE product = 3) OVER w, avg(amount) OVER w, min(note) OVER w,
  max(tags) OVER w, bool_and(id < 9000) OVER w, bool_or(id > 9000) OVER w, bit_xor(id) OVER w, bit_or(product) OVER w,
  sum(id) FILTER (WHERE day > '2024-07-01') OVER w, sum(amount::DOUBLE) OVER w
FROM {sales} WINDOW w AS (ORDER BY day)

-- totals of the rows that remain
SELECT id, sum(amount) OVER (ORDER BY note, id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING),
  count(*) OVER (ORDER BY note DESC RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING), max(id) OVER (ORDER BY note, id ROWS UNBOUNDED PRECEDING)
FROM {sales}

-- ranks and buckets over all rows
SELECT id, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w, rank() OVER w, dense_rank() OVER (ORDER BY tags, point),
  ntile(7) OVER (ORDER BY id DESC), ntile(17000) OVER (ORDER BY id DESC), ntile(50000) OVER (ORDER BY id DESC)
FROM {sales} WINDOW w AS (ORDER BY note NULLS FIRST)

-- neighbours over all rows
SELECT id, lag(note) OVER w, lead(amount, 3, -1) OVER w, lag(id, 9000) OVER w, lag(id, -2) OVER w, first_value(note) OVER w, row_number() OVER w,
  last_value(id) OVER (w ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING), avg(amount) OVER (w ROWS 6 PRECEDING),
  list(id) FILTER (WHERE product > 2) OVER (w ROWS BETWEEN 2 FOLLOWING AND 4 FOLLOWING), sum(id) OVER w
FROM {sales} WINDOW w AS (ORDER BY amount DESC, id)

-- windows agree on the order of tied rows
SELECT count(*) FILTER (WHERE total - amount <> coalesce(before, 0)), count(*) FILTER (WHERE previous IS DISTINCT FROM prior) FROM (
  SELECT *, lag(total) OVER (ORDER BY n) AS before, lag(product) OVER (ORDER BY n) AS prior FROM (
    SELECT amount, product, row_number() OVER w AS n, lag(product) OVER w AS previous, sum(amount) OVER (w ROWS UNBOUNDED PRECEDING) AS total
    FROM {sales} WINDOW w AS (ORDER BY note)))

-- windows over all rows that no range can compute
SELECT id, avg(day) OVER (ORDER BY id), avg(to_days(product)) OVER (ORDER BY id) FROM {sales}

-- ranges of one key that nearly all rows share
SELECT id, sum(id) OVER w, dense_rank() OVER w, first_value(id > 23990) OVER w FROM {sales} WINDOW w AS (ORDER BY id > 23990)
