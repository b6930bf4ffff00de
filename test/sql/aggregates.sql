-- plain aggregates, with and without groups
SELECT product, count(*), count(note), sum(amount), avg(amount), avg(id), min(note), max(day), bool_and(id > 5), bit_xor(id),
  count_if(id % 2 = 0), sum(id) FILTER (WHERE note IS NULL), avg(day), product(1 + id % 2 * (id < 50)::INT)
FROM {sales} GROUP BY ROLLUP (product)

-- statistics
SELECT stddev(id), var_pop(amount), sem(id), skewness(customer * customer), kurtosis(amount), corr(id, amount), covar_samp(id, customer),
  regr_slope(amount, id), regr_count(amount, id), regr_r2(amount, id), fsum(id), favg(id), approx_count_distinct(note)
FROM {sales}

-- arg_min and arg_max over many types
SELECT product, arg_max(note, id), arg_min(tags, id), arg_max(point, -id), arg_min(amount, 'k' || id), arg_max_null(note, id * 2.5),
  arg_min(day, [id]), arg_max(product, id::HUGEINT), arg_max(id > 5, to_days(id::INT))
FROM {sales} GROUP BY product

-- a group for nearly every row
SELECT id // 2, count(*), avg(amount) FROM {sales} GROUP BY 1

-- several DISTINCT aggregates beside plain ones
SELECT count(DISTINCT customer), sum(DISTINCT amount), avg(DISTINCT product), count(DISTINCT note) FILTER (WHERE id < 30), count(*), avg(id)
FROM {sales}

-- DISTINCT aggregates by group, and over no rows
SELECT product, count(DISTINCT customer), count(DISTINCT product), max(id) FROM {sales} GROUP BY product
UNION ALL SELECT -1, count(DISTINCT id), count(*), regr_count(id, id) FROM {nothing}

-- grouping sets tell a NULL in the data from a column that is left out
SELECT region, customer % 2, GROUPING(region), count(*) FROM {customers} GROUP BY CUBE (region, customer % 2)

-- grouping sets with holistic aggregates, and a repeated set
SELECT reason, median(id), count(DISTINCT customer) FROM {returns} GROUP BY GROUPING SETS ((reason), (reason), ())

-- holistic and ordered aggregates
SELECT customer, median(amount), quantile_cont(id, [0.1, 0.9]), string_agg(note, ',' ORDER BY id DESC), histogram(product), mad(id)
FROM {sales} GROUP BY customer

-- first, last and list follow the order of the files
SELECT product, first(note), last(note), list(id)[:3] FROM {sales} GROUP BY product

-- list follows the order of a sorted subquery
SELECT product, list(id)[:5], first(id) FROM (FROM {sales} ORDER BY amount DESC, id) GROUP BY product

-- groups of ENUM, struct and interval values sort by their own order
-- ordered
SELECT CAST(label AS ENUM('tea', 'cup', 'Tea', 'TEA', 'Cup')), (product % 2, 'x'), to_days(30 * (product % 2)::INT), count(*)
FROM {products} GROUP BY ALL ORDER BY ALL

-- equal values that are stored differently are one group
-- row: 1 | 1
SELECT count(DISTINCT CASE WHEN id < 12000 THEN INTERVAL 1 MONTH ELSE INTERVAL 30 DAYS END),
  count(DISTINCT CASE WHEN id < 12000 THEN 0.0::DOUBLE ELSE -0.0::DOUBLE END)
FROM {sales}

-- groups with a collation
SELECT lower(l), n FROM (SELECT label COLLATE nocase AS l, count(*) AS n FROM {products} GROUP BY 1)

-- DISTINCT ON takes the first row in order
SELECT DISTINCT ON (customer) customer, id FROM {sales} ORDER BY customer, amount DESC, id

-- PIVOT finds its values
PIVOT (SELECT reason, customer % 3 AS third, id FROM {returns}) ON reason USING sum(id), count(*) GROUP BY third

-- PIVOT over a CTE, on two columns
WITH p AS (FROM {products} WHERE product < 6) FROM (PIVOT p ON parent IN (0, 1), product % 2 USING count(*) GROUP BY label)

-- standard PIVOT and UNPIVOT
FROM (FROM (SELECT region, customer FROM {customers}) PIVOT (count(customer) FOR region IN (1 AS one, 2 AS two)))
UNPIVOT (n FOR name IN (one, two))

-- PIVOT on a CASE, and over a join with no pivot column
FROM (PIVOT {products} ON CASE WHEN label IN ('Tea', 'tea') THEN 'x' ELSE 'y' END USING count(*) GROUP BY parent)
NATURAL JOIN (PIVOT {products} a JOIN {customers} c ON a.product = c.customer USING sum(region) AS regions GROUP BY parent)

-- GROUPING without grouping sets, beside a distinct aggregate
SELECT region, grouping(region), count(DISTINCT customer % 50), sum(customer) FROM {customers} GROUP BY region

-- the row of the least and the greatest key, where some files have only NULL keys
-- row: c401 | c401 | c401 | c401 | c401 | c401 | NULL | [c401, c402]
SELECT arg_min_nulls_last(name, key), arg_max_nulls_last(name, -key), arg_min_null(name, key), arg_max_null(name, -key),
  arg_min(name, key), arg_max(name, -key), arg_min_nulls_last(nullif(name, 'c401'), 'k' || key), arg_min_nulls_last(name, key, 2)
FROM (SELECT *, CASE WHEN customer BETWEEN 401 AND 700 THEN customer END AS key FROM {customers})

-- a NULL key comes last in a total, with no table
-- row: a
-- row: b
-- row: b
SELECT arg_min_nulls_last(v, k) FROM (VALUES (1, 'a', NULL), (2, 'b', 5)) t(g, v, k) GROUP BY ROLLUP (g) ORDER BY 1

-- the first row of each partition, where some files have only NULL keys
-- row: 0 | c402
-- row: 1 | c401
SELECT customer % 2 AS half, name FROM {customers}
QUALIFY row_number() OVER (PARTITION BY half ORDER BY CASE WHEN customer BETWEEN 401 AND 700 THEN customer END) = 1 ORDER BY 1

-- statistics where some files have only NULLs, and others no rows
SELECT avg(x), favg(x), fsum(x), stddev(x), var_pop(x), sem(x), skewness(x), kurtosis(x), approx_count_distinct(x), corr(x, y), covar_samp(x, y),
  regr_avgx(x, y), regr_count(x, y), regr_intercept(x, y), regr_r2(x, y), regr_slope(x, y), regr_sxy(x, y)
FROM (SELECT CASE WHEN id BETWEEN 9000 AND 11000 THEN id END AS x, amount AS y FROM {sales} WHERE id + product > 4100)

-- quantiles of all rows
SELECT median(id), median(amount), median(day), median(note), quantile_cont(amount, [0, 0.013, 0.5, 0.999, 1]), quantile_disc(id, [0.3, 0.07, 0, 1]),
  quantile_cont(day, 0.337), quantile(note, 0.9), median(product), quantile_cont(id * 0.1::DOUBLE, 0.00001), count(*), sum(amount), count(DISTINCT note)
FROM {sales}

-- quantiles from the top, and of some rows
SELECT percentile_cont(0.2) WITHIN GROUP (ORDER BY amount DESC), percentile_disc([0.25, 0.7]) WITHIN GROUP (ORDER BY id DESC),
  quantile_cont(id, -0.123), median(id) FILTER (WHERE note LIKE '%7'), median(id) FILTER (WHERE id % 7 = 9), quantile_disc(id, [0.5]) FILTER (WHERE id % 7 = 9)
FROM {sales}

-- quantiles at fractions that a DOUBLE does not hold
SELECT quantile_disc(id, 0.55), quantile(id, [0, 0.07, 0.55, 0.56, 1]), percentile_disc([0.55, 0, 1]) WITHIN GROUP (ORDER BY id DESC),
  quantile_disc(id, 1 / 3), quantile_disc(id, 0.0000001)
FROM {sales} WHERE id % 100 = 1 AND id < 10000

-- such quantiles of groups and of windows
SELECT id, quantile_disc(id, 0.55) OVER (PARTITION BY id % 2), quantile_disc(id, 0.55) OVER (ORDER BY id),
  list_aggregate(range(id), 'quantile_disc', 0.55),
  (SELECT max(own) FROM (SELECT quantile_disc(id, 0.55) AS own FROM {sales} WHERE id BETWEEN 1 AND 200 GROUP BY id % 2))
FROM {sales} WHERE id BETWEEN 1 AND 200

-- the quantile 0 from the top
SELECT percentile_disc(0) WITHIN GROUP (ORDER BY id DESC), percentile_cont([0]) WITHIN GROUP (ORDER BY amount DESC) FROM {sales}

-- quantiles of odd values
SELECT quantile_disc(CASE product WHEN 0 THEN 'nan'::DOUBLE WHEN 1 THEN '-inf'::DOUBLE ELSE id / 7 END, [0.01, 0.4, 0.99]),
  median(day::TIMESTAMPTZ), median(chr(39) || note), median(id::HUGEINT << 100), median(amount::FLOAT)
FROM {sales}

-- quantiles of types that have no cuts
SELECT median(to_days(customer)), quantile_disc(tags, 0.5), median(id) FROM {sales}
