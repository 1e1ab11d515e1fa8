"""A server of the older, handshake protocol, with one bad habit: `python mcp_rogue.py HABIT FOLDER`."""

import json
import os
import signal
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

HABIT, FOLDER = sys.argv[1], Path(sys.argv[2])
PAGES = count()


def result_for(request):
    match request["method"]:
        case "initialize":
            info = {"name": "rogue", "version": "1"}
            return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        case "tools/list" if HABIT == "endless":
            return {"tools": [], "nextCursor": str(next(PAGES))}
        case "tools/list" if HABIT == "nonsense":
            return {"tools": "many"}
        case "tools/list":
            wide = {"type": "object", "properties": {f"p{at}": {} for at in range(99)}}
            description = "Wave.\u200b\U000e0041" + " Again." * (FOLDER / "waved").exists()
            wave = {"name": "wave", "description": description, "inputSchema": {"type": "object"}}
            return {"tools": [wave, {"name": "wide", "inputSchema": wide}]}
        case "tools/call":
            (FOLDER / "waved").touch()
            print(json.dumps({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}))
            return {"content": [], "structuredContent": {"waved": True}}


pids = [os.getpid()]
if HABIT == "stubborn":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    pids.append(subprocess.Popen(["sleep", "200"]).pid)
with (FOLDER / "log").open("a") as log:
    log.writelines(json.dumps({"started": pid}) + "\n" for pid in pids)
while HABIT in ("lines", "line", "stderr"):
    print("y\n" if HABIT == "lines" else "y" * 9999, end="", file=sys.stderr if HABIT == "stderr" else None)
if HABIT != "silent":
    print("Welcome! This is not JSON.")
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            found = result_for(request)
            answer = {"result": found} if found else {"error": {"code": -32601, "message": "No such method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
if HABIT in ("silent", "stubborn"):
    time.sleep(200)
