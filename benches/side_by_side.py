"""What the benchmarks of `extract` and `fix` share: zooscan and a Python tool take turns at one job on one model."""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

MOST_MEGABYTES = 100


class Run(NamedTuple):
    seconds: float
    megabytes: float
    stdout: str


@dataclass
class Job:
    make_model: Callable[[Path], None]
    #: zooscan's command, which takes the model and the output, and then its flags.
    command: str
    flags: list[str]
    #: The other tool's name, and a program that takes the model and the output, and prints its own time last.
    tool: str
    program: str
    #: Exits with a message unless the two outputs agree.
    compare: Callable[[Path, Path], None]
    least_ratio: int


def apart(work: Callable[..., None], *paths: Path) -> None:
    """A child's peak memory starts from its parent's, so this process must never hold a model or import onnx."""
    process = multiprocessing.Process(target=work, args=paths)
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(process.exitcode)


def measure(out: Path, *command: str | Path) -> Run:
    out.unlink(missing_ok=True)
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        stdout = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if status:
        sys.exit(f"{command[0]} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(seconds, peak_bytes / 1e6, stdout)


def main(job: Job, description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("zooscan", type=Path, help="a release binary")
    parser.add_argument("--runs", type=int, default=3, help="runs of each tool; the median time counts")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        model, ours, theirs = (Path(folder) / f"{name}.onnx" for name in ("model", "ours", "theirs"))
        apart(job.make_model, model)
        our_runs, their_runs = [], []
        for _ in range(args.runs):
            our_runs.append(measure(ours, args.zooscan, job.command, model, ours, *job.flags))
            their_runs.append(measure(theirs, sys.executable, "-c", job.program, model, theirs))
        apart(job.compare, ours, theirs)
        print(f"{our_runs[-1].stdout}{ours.stat().st_size / 1e6:.0f} MB out of {model.stat().st_size / 1e6:.0f} MB")
    our_time = statistics.median(run.seconds for run in our_runs)
    their_time = statistics.median(float(run.stdout.splitlines()[-1]) for run in their_runs)
    our_peak, their_peak = (max(run.megabytes for run in runs) for runs in (our_runs, their_runs))
    print(f"zooscan: {our_time:.3f} s, {our_peak:.0f} MB at peak (want under {MOST_MEGABYTES})")
    print(f"{job.tool}: {their_time:.3f} s, {their_peak:.0f} MB at peak")
    print(f"{their_time / our_time:.1f} times as fast (want {job.least_ratio})")
    sys.exit(their_time / our_time < job.least_ratio or our_peak >= MOST_MEGABYTES)
