import { pythonWith } from '../services/support/python.ts';
import { run, unlessToolMissing } from '../services/support/tools.ts';

const VERSION = '0.22.1';
const PROGRAM = `import json, sys
from prometheus_client.parser import text_string_to_metric_families as parse
samples = [sample for family in parse(sys.argv[1]) for sample in family.samples if sample.value == sample.value]
print(json.dumps({' '.join([sample.name, *sample.labels.values()]): sample.value for sample in samples}))`;

/** Prometheus's own parser. It gives each value under its name and its labels' values. */
export function requireMetricsParser() {
  return unlessToolMissing("Prometheus's parser", async () => {
    const { python, env } = await pythonWith(`prometheus-client-${VERSION}`, [`prometheus-client==${VERSION}`]);
    return async (text: string) => JSON.parse(await run([python, '-c', PROGRAM, text], { env }));
  });
}
