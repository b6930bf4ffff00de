import type { TpcData } from '../../test/tpc/data.ts';
import { below, ensureTables, scaled, skewed } from './generated.ts';

const DAYS = 1461;
const STORES = 400;
const CAMPAIGNS = 300;

const QUERIES = {
  monthly: `SELECT d_year, d_month, sum(amount) AS revenue, count(*) AS sold
    FROM sales JOIN calendar ON day_id = d_id GROUP BY d_year, d_month ORDER BY 1, 2`,
  one_week: `SELECT s_region, p_category, sum(amount) AS revenue
    FROM sales JOIN calendar ON day_id = d_id JOIN stores ON store_id = s_id JOIN products ON product_id = p_id
    WHERE d_date BETWEEN DATE '2023-11-20' AND DATE '2023-11-26' GROUP BY s_region, p_category ORDER BY 1, 2`,
  one_brand: `SELECT d_year, s_city, sum(units) AS sold
    FROM sales JOIN calendar ON day_id = d_id JOIN stores ON store_id = s_id JOIN products ON product_id = p_id
    WHERE p_brand = 'brand 17' AND s_region = 'region 2' GROUP BY d_year, s_city ORDER BY 1, 2`,
  margin: `SELECT d_year, b_tier, s_region, sum(amount - units * p_cost) AS margin
    FROM sales JOIN calendar ON day_id = d_id JOIN stores ON store_id = s_id JOIN products ON product_id = p_id
    JOIN buyers ON buyer_id = b_id GROUP BY d_year, b_tier, s_region ORDER BY 1, 2, 3`,
  top_buyers: `SELECT b_name, sum(amount) AS spent FROM sales JOIN buyers ON buyer_id = b_id
    WHERE b_age < 40 GROUP BY b_name ORDER BY 2 DESC, 1 LIMIT 50`,
  reach: `SELECT p_category, count(DISTINCT buyer_id) AS people
    FROM sales JOIN products ON product_id = p_id GROUP BY p_category ORDER BY 1`,
  channels: `SELECT coalesce(c_channel, 'none') AS channel, count(*) AS sold, sum(amount) AS revenue
    FROM sales LEFT JOIN campaigns ON campaign_id = c_id GROUP BY coalesce(c_channel, 'none') ORDER BY 1`,
  best_sellers: `SELECT s_region, product_id, revenue FROM (
      SELECT s_region, product_id, sum(amount) AS revenue,
        row_number() OVER (PARTITION BY s_region ORDER BY sum(amount) DESC, product_id) AS place
      FROM sales JOIN stores ON store_id = s_id GROUP BY s_region, product_id) ranked
    WHERE place <= 5 ORDER BY 1, 3 DESC, 2`,
  lapsed: `SELECT b_tier, count(*) AS people FROM buyers WHERE NOT EXISTS (
      SELECT 1 FROM sales JOIN calendar ON day_id = d_id WHERE buyer_id = b_id AND d_year = 2024)
    GROUP BY b_tier ORDER BY 1`,
  baskets: `SELECT items, count(*) AS baskets FROM (
      SELECT basket_id, sum(units) AS items FROM sales GROUP BY basket_id) totals GROUP BY items ORDER BY 1`,
};

/** A shop's sales in order of their day, with skewed products and buyers, and five dimensions. */
export async function starData(scale: number): Promise<TpcData> {
  const [sales, buyers, products] = [10e6, 500_000, 50_000].map((rows) => scaled(rows, scale));
  const date = "DATE '2021-01-01' + i::INTEGER";
  const tables = await ensureTables(`star-sf${scale}`, {
    calendar: {
      rows: DAYS,
      columns: `i::INTEGER d_id, ${date} d_date, year(${date})::INTEGER d_year, month(${date})::INTEGER d_month`,
    },
    stores: { rows: STORES, columns: `i::INTEGER s_id, 'city ' || i % 60 s_city, 'region ' || i % 6 s_region` },
    campaigns: { rows: CAMPAIGNS, columns: `i::INTEGER c_id, 'channel ' || i % 7 c_channel` },
    products: {
      rows: products,
      columns: `i::INTEGER p_id, 'brand ' || ${below(200, 1)} p_brand, 'category ' || ${below(25, 2)} p_category,
        (${below(2000, 3)} / 100)::DECIMAL(9,2) p_cost`,
    },
    buyers: {
      rows: buyers,
      columns: `i::INTEGER b_id, 'buyer ' || i b_name, 18 + ${below(60, 4)} b_age, 'tier ' || ${below(4, 5)} b_tier`,
    },
    sales: {
      rows: sales,
      columns: `i // 4 basket_id, (i * ${DAYS} // ${sales})::INTEGER day_id, ${below(STORES, 6)} store_id,
        ${skewed(products, 7)} product_id, ${skewed(buyers, 8)} buyer_id,
        CASE WHEN ${below(5, 9)} = 0 THEN ${below(CAMPAIGNS, 10)} END campaign_id,
        1 + ${below(9, 11)} units, (${below(30_000, 12)} / 100)::DECIMAL(9,2) amount`,
    },
  });
  return { tables, queries: Object.entries(QUERIES).map(([name, sql]) => ({ name, sql })) };
}
