"""Times commands, and prints the results as Markdown tables."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Arguments = Sequence[str | Path]


@dataclass
class Job:
    command: Arguments
    before: Callable[[], object] = lambda: None
    env: dict[str, str] = field(default_factory=dict)
    statuses: tuple[int, ...] = (0,)


def time_job(job: Job, prefix: Arguments = ()) -> float:
    job.before()
    command = [str(argument) for argument in [*prefix, *job.command]]
    start = time.perf_counter()
    result = subprocess.run(command, env={**os.environ, **job.env}, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    seconds = time.perf_counter() - start
    if result.returncode not in job.statuses:
        raise SystemExit(f"{command} exited with {result.returncode}:\n{result.stderr.decode()}")
    return seconds


def measure_peak_megabytes(job: Job) -> float:
    """Returns the peak resident set size of the job's largest process. The run also warms the page cache."""
    with tempfile.NamedTemporaryFile("r") as report:
        time_job(job, ["/usr/bin/time", "-f", "%M", "-o", report.name])
        return int(report.read().split()[-1]) / 1000


def time_rounds(jobs: Sequence[Job], count: int) -> list[list[float]]:
    """Interleaves the jobs, so that a change of system load affects all of them equally."""
    return [[time_job(job) for job in jobs] for _ in range(count)]


def measure_medians(jobs: Sequence[Job], count: int) -> list[float]:
    return [statistics.median(times) for times in zip(*time_rounds(jobs, count), strict=True)]


def measure_overheads(jobs: Sequence[Job], count: int) -> list[float]:
    """Returns, for each job, the median of its time minus the time of jobs[0] in the same round."""
    table = time_rounds(jobs, count)
    return [statistics.median(row[i] - row[0] for row in table) for i in range(len(jobs))]


def format_duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if abs(seconds) >= 1 else f"{seconds * 1000:.{0 if abs(seconds) >= 0.1 else 1}f} ms"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
