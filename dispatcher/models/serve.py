"""The child process that runs llama.cpp's OpenAI-compatible server."""

import os
import threading
from pathlib import Path

from dispatcher.models.child import receive_orders, report

MAX_THREADS = 8


def thread_count() -> int:
    """One thread a core that this process may use. Hyper-threads only help when cores are few."""
    if (wanted := os.environ.get("ROTE_MODEL_THREADS", "")).isdecimal() and int(wanted):
        return int(wanted)
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if (limit := Path("/sys/fs/cgroup/cpu.max")).exists():
        quota, period = limit.read_text().split()
        cpus = min(cpus, max(1, int(quota) // int(period))) if quota.isdecimal() else cpus
    return min(cpus, max(4, cpus // 2), MAX_THREADS)


def main() -> None:
    orders = receive_orders()
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = orders["file"]
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [orders["key"]]
    params.ui = params.endpoint_slots = False
    params.n_ctx = orders["context"]
    params.cache_ram_mib = 256
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = thread_count()
    params.warmup = False
    params.verbosity = 1
    server = xllamacpp.Server(params)
    report(url=server.listening_address)
    threading.Event().wait()


if __name__ == "__main__":
    main()
