"""Many small objects, of which half are dropped at the end."""

import json

records = [{"id": n, "name": f"user{n}", "tags": [n, n + 1]} for n in range(600_000)]
text = json.dumps(records[:200_000])
del records[::2]
print(len(text), len(records))
