"""Timing that the benchmarks share."""

import statistics
import time
from collections.abc import Callable, Mapping


def median_seconds(jobs: Mapping[str, Callable[[], object]], repeats: int = 7) -> dict[str, float]:
    """Each job's median after one warm-up. The jobs take turns, so noise hits them alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(repeats + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def show_ratio(label: str, seconds: Mapping[str, float]) -> None:
    """Ours comes first, and its baseline second."""
    ours, baseline = list(seconds.values())[:2]
    times = ", ".join(f"{name} {1000 * value:,.1f} ms" for name, value in seconds.items())
    print(f"{label}: {times}; {baseline / ours:.1f}x", flush=True)
