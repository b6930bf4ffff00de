export { listFiles } from '../listing/listing.ts';
export { connector } from '../scan/connector.ts';
export { inspectFile } from '../scan/profiles.ts';
export { type FilesRequest, resolveFiles } from './resolve.ts';
