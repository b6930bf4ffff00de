import { requireService } from '../../services/index.ts';

const [mariadb, mysql8] = await Promise.all([requireService('mysql'), requireService('mysql8')]);

/** Those of the two servers that this machine can run. */
export const MYSQL_SERVERS = [
  { product: 'MariaDB', url: mariadb?.TEST_MYSQL_URL, isMariaDb: true },
  { product: 'MySQL', url: mysql8?.TEST_MYSQL8_URL, isMariaDb: false },
].filter(({ url }) => url);

/** A FROM item with the column `seq`, from 1 to `count`. */
export const series = (count: number): string =>
  `JSON_TABLE(concat('[', repeat('0,', ${count - 1}), '0]'), '$[*]' COLUMNS (seq FOR ORDINALITY)) s`;
