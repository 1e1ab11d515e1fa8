import json
import subprocess
import sys

ROTE = [sys.executable, "-m", "app"]


def run(*words, stdin="", **options):
    return subprocess.run([*ROTE, *words], input=stdin, capture_output=True, text=True, **options)


def lines(*words, stdin=""):
    return [json.loads(line) for line in run(*words, "--json", stdin=stdin).stdout.splitlines()]
