export { parseJson } from '../http/admit-request.ts';
export type { Call } from '../http/routes.ts';
export { daemonFamilies } from './daemon-metrics.ts';
export { createLog, LOG_FORMATS, LOG_LEVELS, type Log, type LogFormat, type LogLevel, NO_LOG } from './log.ts';
export { type Family, sendMetrics } from './metrics.ts';
