// The workers are plain JavaScript, so that no loader counts in an engine's time or memory.
import { createInterface } from 'node:readline';

const send = (message) => console.log(JSON.stringify(message));

/** The other side of engines/worker.ts. Only `run` is timed. */
export async function serve({ run, rowsOf, figures = () => ({}) }) {
  let result;
  send({});
  for await (const line of createInterface({ input: process.stdin })) {
    const sql = JSON.parse(line);
    try {
      if (sql === null) {
        send((await rowsOf(result)).map((row) => row.map((value) => (value === null ? null : String(value)))));
        result = undefined;
        continue;
      }
      const start = performance.now();
      result = await run(sql);
      send({ ms: performance.now() - start, ...figures() });
    } catch (error) {
      send({ error: String(error) });
    }
  }
}
