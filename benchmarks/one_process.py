"""Select on a saved matrix in a fresh process, and print times, compilations and peak memory."""

import json
import os
import re
import sys
import time
from pathlib import Path

import jax
import scipy.sparse as sp

from bcvjax import Network, select

path, method, calls = sys.argv[1:]
events: list[str] = []
jax.monitoring.register_event_duration_secs_listener(lambda event, *_, **__: events.append(event))
network, line = Network(sp.load_npz(path)), {}
for call in ("first", "later")[: int(calls)]:
    events.clear()
    start = time.perf_counter()
    result = select(network, method=method)
    line[call] = time.perf_counter() - start
    line[f"{call}_compilations"] = sum("backend_compile" in event for event in events)
    # ru_maxrss would include the parent's peak, which a forked child inherits.
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    line.setdefault("peak_gb", int(peak) * 1024 / 1e9)
if "SAVE_RESULT" in os.environ:
    result.save(os.environ["SAVE_RESULT"])
print(json.dumps(line | {"k": result.k}))
