"""`python -m bench [NAME [ARGUMENT ...]]` runs one benchmark; without a name, the headline ones."""

import os
import subprocess
import sys
from importlib import import_module

HEADLINES = ("crawling", "indexing", "size", "queries")

if len(sys.argv) > 1:
    os.environ["TSE_WAIT_FOR_COMPILER"] = "1"
    del sys.argv[0]
    import_module(f"bench.{sys.argv[0]}").main()
else:
    for name in HEADLINES:
        subprocess.run([sys.executable, "-m", "bench", name], check=True)
