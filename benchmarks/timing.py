"""How every benchmark measures."""

import os
import platform
import statistics
import time
from pathlib import Path


def seconds(work, prepare=lambda: None, budget=1.0):
    """Median wall time of `work(prepare())`. Each run gets a new object, so none profits from an earlier one."""
    work(prepare())
    times, deadline = [], time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < deadline:
        subject = prepare()
        start = time.perf_counter()
        work(subject)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def spelt(duration):
    return f"{duration:.3g} s" if duration >= 1 else f"{float(f'{duration * 1000:.3g}'):g} ms"


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")


def machine():
    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if "model name" in line] if info.exists() else []
    processor = names[0].partition(":")[2].strip() if names else platform.processor()
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"
