import type { ErrorCode } from '../../../base/index.ts';

export const SQL_STATES: Readonly<Record<ErrorCode, string>> = {
  INVALID_QUERY: '42000',
  NOT_FOUND: '42S02',
  BAD_DATA: '22000',
  UNSUPPORTED: '0A000',
  ACCESS_DENIED: '28000',
  // Not class 08, on which connection pools drop a connection that is still good.
  UNAVAILABLE: 'HY000',
  LIMIT_EXCEEDED: '54000',
  CANCELLED: 'HY008',
  INTERNAL: 'HY000',
};
