"""A whole `rote ask` with a local answer, beside a Python that only imports libraries."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from tests.support.cli import ROTE, lines

RUNS = 11
IMPORTS = {
    "import the required libraries": "PySide6.QtWidgets, qasync, httpx, pydantic, openai, sqlalchemy",
    "import only those that it uses": "asyncio, pydantic.main, sqlalchemy, numpy, onnxruntime, tokenizers",
}
REQUESTS = {
    "rote ask, an example phrase": "show my grocery list",
    "rote ask, through the judge": "tell me what things are written on my grocery list",
}


def milliseconds(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - start) * 1000


def main():
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # For the bare import too.
    lines("ask", "--yes", stdin="@config bot off\nadd milk to the grocery list")
    for request in REQUESTS.values():
        assert "milk" in lines("ask", request)[0]["text"], request
    commands = {name: [sys.executable, "-c", f"import {names}"] for name, names in IMPORTS.items()}
    commands |= {name: [*ROTE, "ask", request] for name, request in REQUESTS.items()}
    rounds = [{name: milliseconds(command) for name, command in commands.items()} for _ in range(RUNS)]
    medians = {name: statistics.median(times[name] for times in rounds) for name in commands}
    print(f"{'':34}{'ms':>6}{'to required':>13}{'to used':>9}")
    required, used = (medians[name] for name in IMPORTS)
    for name, ms in medians.items():
        print(f"{name:34}{ms:6.0f}{ms / required:12.2f}x{ms / used:8.2f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ROTE_HOME"]:
        main()
