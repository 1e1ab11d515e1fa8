"""Runs every benchmark, or those named, each in a process of its own: `python -m tests.benchmarks`."""

import subprocess
import sys
from pathlib import Path

every = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
failed = False
for name in sys.argv[1:] or every:
    print(f"\n== {name}", flush=True)
    failed |= subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"]).returncode != 0
sys.exit(failed)
