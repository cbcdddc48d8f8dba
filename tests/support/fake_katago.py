"""Speaks KataGo's analysis protocol on 3×3: each stone owns its point, and all else is legal."""

import json
import sys

for line in sys.stdin:
    query, owners = json.loads(line), [0] * 9
    for side, vertex in query["initialStones"] + query["moves"]:
        owners[3 * (3 - int(vertex[1])) + "ABC".index(vertex[0])] = 1 if side == "B" else -1
    policy = [-1 if owner else 0.1 for owner in [*owners, 0]]
    print(json.dumps({"warning": "unused field"}))
    print(json.dumps({"policy": policy, "ownership": owners, "moveInfos": []}), flush=True)
