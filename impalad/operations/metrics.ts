import type { ServerResponse } from 'node:http';
import type { Registry } from 'prom-client';

export type Sample = readonly [labels: Readonly<Record<string, string>>, value: number];

/** A metric as it stands now. As is the custom, it is a counter if its name ends in `_total`. */
export interface Family {
  readonly name: string;
  readonly help: string;
  readonly samples: number | readonly Sample[];
}

let processMetrics: Registry | undefined;

/** Answers a scrape with these metrics, those that `kept` holds, and the process's. */
export async function sendMetrics(
  response: ServerResponse,
  families: readonly Family[],
  ...kept: Registry[]
): Promise<void> {
  const { Counter, collectDefaultMetrics, Gauge, Registry } = await import('prom-client');
  if (!processMetrics) {
    processMetrics = new Registry();
    collectDefaultMetrics({ register: processMetrics });
    // These gauges are named as counters, which Prometheus's own checker refuses.
    for (const kind of ['handles', 'requests', 'resources'])
      processMetrics.removeSingleMetric(`nodejs_active_${kind}_total`);
  }
  const registry = new Registry();
  for (const { name, help, samples } of families) {
    const list: readonly Sample[] = typeof samples === 'number' ? [[{}, samples]] : samples;
    if (list[0] === undefined) continue;
    const Metric = name.endsWith('_total') ? Counter : Gauge;
    const labelNames = Object.keys(list[0][0]);
    const metric = new Metric({ name: `springbok_${name}`, help, labelNames, registers: [registry] });
    for (const [labels, value] of list) metric.inc(labels, value);
  }
  const text = await Registry.merge([registry, ...kept, processMetrics]).metrics();
  response.writeHead(200, { 'content-type': registry.contentType }).end(text);
}
