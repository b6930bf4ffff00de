"""The other side of engines/worker.ts, as serve.mjs is for Node."""

import json
import sys
import time


def send(message):
    print(json.dumps(message), flush=True)


def text_of(value):
    return None if value is None else str(value)


def serve(run, rows_of):
    """Times `run` on each query. `rows_of` turns its last result into rows of text, outside the clock."""
    send({})
    for line in sys.stdin:
        query = json.loads(line)
        try:
            if query is None:
                send(rows_of(result))
                continue
            start = time.perf_counter()
            result = run(query)
            send({"ms": (time.perf_counter() - start) * 1000})
        except Exception as error:
            send({"error": str(error)})
