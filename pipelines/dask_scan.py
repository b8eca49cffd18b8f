#!/usr/bin/env python3
"""Scan a zoo in shards on a Dask cluster, and merge them into the result of a single scan.

    pip install distributed
    dask_scan.py --scheduler tcp://head:8786 --shards 64 --out /shared/report -- /shared/zoo --level basic

What follows `--` goes to `zooscan scan`. The zoo, the output folder, the current folder and zooscan itself must be at
the same paths on every worker. The exit status is that of zooscan: 0 clean, 1 unreadable models, 2 could not run.
"""

# `distributed` is only partly annotated.
# mypy: allow-untyped-calls

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from distributed import Client, KilledWorker, as_completed

COULD_NOT_RUN = 2
RETRIES = 2


@dataclass(frozen=True)
class Job:
    zooscan: str
    scan_arguments: list[str]
    shards: int
    current_folder: Path
    scratch: Path

    def scan(self, shard: int) -> Path:
        """Runs on a worker. Each attempt has its own folder, since the scan of a lost worker may still be writing."""
        out = Path(tempfile.mkdtemp(prefix=f"{shard}-", dir=self.scratch))
        command = [self.zooscan, "scan", f"--shard={shard}/{self.shards}", f"--out={out}", *self.scan_arguments]
        done = subprocess.run(command, cwd=self.current_folder, capture_output=True, text=True, errors="replace")
        if done.returncode not in (0, 1):  # `merge` reports the unreadable models
            raise ChildProcessError(f"shard {shard}/{self.shards} ended with {done.returncode}:\n{done.stderr}")
        return out / "scan.json"


def scan_shards(scheduler: str, job: Job) -> list[Path]:
    """Dask runs the shards of a worker that dies again on another."""
    with Client(scheduler) as client:
        futures = client.map(job.scan, range(1, job.shards + 1), pure=False, retries=RETRIES)
        results: list[Path] = []
        for _, result in as_completed(futures, with_results=True):
            results.append(result)
            print(f"{len(results)} of {job.shards} shards done", file=sys.stderr, flush=True)
        return results


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scheduler", required=True, help="address of the Dask scheduler")
    parser.add_argument("--shards", type=int, required=True, help="how many parts; several a worker balance the load")
    parser.add_argument("--out", type=Path, required=True, help="folder for the reports, on the shared file system")
    parser.add_argument("--zooscan", default="zooscan", help="the binary (default: from PATH)")
    parser.add_argument("--history", help="store the merged run in this history file")
    parser.add_argument("--label", help="the run's name in the history")
    parser.add_argument("--allow-failures", action="store_true", help="exit 0 even if some models are unreadable")
    parser.add_argument("scan_arguments", nargs="+", metavar="-- ARGUMENT", help="paths and flags for `zooscan scan`")
    arguments = parser.parse_args()
    if arguments.shards < 1:
        parser.error("--shards must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    out = arguments.out.absolute()
    flags = [f"--{name}={value}" for name in ("history", "label") if (value := getattr(arguments, name))]
    flags += ["--allow-failures"] if arguments.allow_failures else []
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".shards-", dir=out, ignore_cleanup_errors=True) as scratch:
            job = Job(arguments.zooscan, arguments.scan_arguments, arguments.shards, Path.cwd(), Path(scratch))
            results = scan_shards(arguments.scheduler, job)
            return subprocess.run([arguments.zooscan, "merge", *results, f"--out={out}", *flags]).returncode
    except (OSError, KilledWorker) as error:
        print(f"error: {error}", file=sys.stderr)
        return COULD_NOT_RUN


if __name__ == "__main__":
    sys.exit(main())
