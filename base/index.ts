export * from './amounts.ts';
export * from './caches.ts';
export * from './collections.ts';
export * from './concurrency.ts';
export * from './data-type.ts';
export * from './errors.ts';
export * from './is-running.ts';
export * from './load-once.ts';
export * from './nested-sql.ts';
export * from './semaphore.ts';
export * from './sizes.ts';
export * from './sql-text.ts';

export * from './version.ts';
