import { readBytes, storageFor } from '../../../connectors/storage/index.ts';
import { emptyScanMetrics } from '../../../connectors/storage/scan-metrics.ts';

const context = { signal: new AbortController().signal, access: 'unrestricted', metrics: emptyScanMetrics() };
for (const location of process.argv.slice(2)) {
  const file = await (await storageFor(location)).stat(location, context);
  if (file) process.stdout.write(await readBytes(file, { start: 0, end: file.size }, context));
}
