"""Prints the tables of docs/performance.md. Run it through bench/run."""

import shutil
import sys

import command
import module
import wrapper
from paths import WORK

BENCHMARKS = {
    "configure": module.benchmark_configure,
    "build": module.benchmark_build,
    "targets": module.benchmark_target_count,
    "compression": wrapper.benchmark_compression,
    "wrapper": wrapper.benchmark_wrapper,
    "check": command.benchmark_check,
    "wheels": command.benchmark_published_wheels,
    "image": command.benchmark_container_image,
    "scaling": command.benchmark_scaling,
}

if __name__ == "__main__":
    selected = sys.argv[1:] or list(BENCHMARKS)
    if not set(selected) <= set(BENCHMARKS):
        raise SystemExit(f"usage: bench/run [{'|'.join(BENCHMARKS)}]...")
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    for name in selected:
        BENCHMARKS[name]()
    shutil.rmtree(WORK)
