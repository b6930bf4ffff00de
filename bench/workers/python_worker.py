"""The other side of engines/worker.ts, for a query that is Python and leaves its answer in `rows`.

Usage: python_worker.py SET_UP_CODE
"""

import sys

from serve import serve, text_of

names = {}
exec(sys.argv[1], names)
serve(lambda code: exec(code, names), lambda _: [[text_of(value) for value in row] for row in names["rows"]])
