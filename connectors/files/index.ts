export { connector } from './connector.ts';
export { listFiles } from './listing.ts';
export { inspectFile } from './profiles.ts';
export { type FilesRequest, resolveFiles } from './resolve.ts';
