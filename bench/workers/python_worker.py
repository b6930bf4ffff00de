"""The other side of engines/worker.ts, for a query that is Python and leaves its answer in `rows`.

Usage: python_worker.py SET_UP_CODE
"""

import json
import sys
import time

names = {}
exec(sys.argv[1], names)


def send(message):
    print(json.dumps(message), flush=True)


send({})
for line in sys.stdin:
    code = json.loads(line)
    try:
        if code is None:
            send([[None if value is None else str(value) for value in row] for row in names["rows"]])
            continue
        start = time.perf_counter()
        exec(code, names)
        send({"ms": (time.perf_counter() - start) * 1000})
    except Exception as error:
        send({"error": str(error)})
