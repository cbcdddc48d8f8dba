"""A GTP engine that passes, unless it is told to `crash`, `hang` or play an `illegal` move.

With a second argument it goes wrong only while that file is missing, and then creates it.
"""

import sys
import time
from pathlib import Path

fault, *marker = sys.argv[1:]
for line in sys.stdin:
    answer = ""
    if line.startswith("genmove"):
        answer = "pass"
        if not (marker and Path(marker[0]).exists()):
            for path in marker:
                Path(path).touch()
            if fault == "crash":
                sys.exit("out of stones")
            time.sleep(60 * (fault == "hang"))
            answer = "A1"
    print(f"= {answer}\n", flush=True)
