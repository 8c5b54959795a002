"""A stand-in for `katago analysis`, which answers a whole batch backwards.

Its arguments are ignored but for the last two: the size of a batch, and what goes wrong.
"""

import json
import sys

batch, fault = int(sys.argv[-2]), sys.argv[-1]
waiting = []
for line in sys.stdin:
    query = json.loads(line)
    if query.get("action") == "query_version":
        print("a banner")
        print(json.dumps({"id": query["id"], "version": "9.9"}), flush=True)
        continue
    if fault == "error":
        print(json.dumps({"id": query["id"], "error": "bad komi", "field": "komi"}), flush=True)
        continue
    if fault == "die" and len(query["moves"]) > 1:
        sys.exit(3)
    waiting.append(query)
    if len(waiting) < batch and "maxVisits" not in query:
        continue
    while waiting:
        query = waiting.pop()
        root = {"visits": 1, "winrate": 0.5, "scoreLead": len(query["moves"])}
        for answer in (
            {"warning": "rules changed", "field": "rules"},
            {"isDuringSearch": True, "rootInfo": root | {"scoreLead": -1}},
            {"isDuringSearch": False, "rootInfo": root, "policy": [1 / 82] * 82, "moveInfos": []},
        ):
            print(json.dumps({"id": query["id"], **answer}), flush=True)
