"""Parse, compile and pickle modules of the standard library."""

import ast
import pickle
import sys
from pathlib import Path

for path in sorted(Path(ast.__file__).parent.glob("*.py"))[: int(sys.argv[1])]:
    tree = ast.parse(path.read_bytes())
    compile(tree, str(path), "exec")
    pickle.loads(pickle.dumps(tree))
