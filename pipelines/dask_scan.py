#!/usr/bin/env python3
"""Scan a zoo in shards on a Dask cluster, and merge them into the result of a single scan.

    pip install distributed
    dask_scan.py --scheduler tcp://head:8786 --shards 64 --out /shared/report -- /shared/zoo --level basic

What follows `--` goes to `zooscan scan`. The zoo, the current folder and zooscan itself must be at the same paths on
every worker. Each of a worker's threads takes one model at a time, unless --jobs follows `--`. The exit status is that
of zooscan: 0 clean, 1 unreadable models, 2 could not run. After a 2, the shards that were finished are kept.
"""

# `distributed` is only partly annotated.
# mypy: allow-untyped-calls

import argparse
import json
import logging
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import CancelledError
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

    def scan(self, shard: int) -> tuple[int, bytes]:
        """Runs on a worker. It sends the shard back, so it needs no right to write where the driver does."""
        # Dask gives a worker a thread for each core.
        has_jobs = any(word.startswith(("-j", "--jobs")) for word in self.scan_arguments)
        with tempfile.TemporaryDirectory() as out:
            command = [self.zooscan, "scan", f"--shard={shard}/{self.shards}", f"--out={out}"]
            command += self.scan_arguments if has_jobs else ["--jobs=1", *self.scan_arguments]
            done = subprocess.run(command, cwd=self.current_folder, capture_output=True, text=True, errors="replace")
            if done.returncode not in (0, 1):  # `merge` reports the unreadable models
                raise ChildProcessError(f"shard {shard}/{self.shards} ended with {done.returncode}:\n{done.stderr}")
            return shard, Path(out, "scan.json").read_bytes()


def scan_shards(scheduler: str, job: Job, folder: Path) -> list[Path]:
    """Dask runs the shards of a worker that dies again on another."""
    with Client(scheduler) as client:
        results: list[Path] = []
        for future in as_completed(client.map(job.scan, range(1, job.shards + 1), pure=False, retries=RETRIES)):
            try:
                shard, contents = future.result()
            except CancelledError as error:
                raise ConnectionError(f"the scheduler {scheduler} closed, or cancelled the scan") from error
            results.append(folder / f"{shard}.json")
            results[-1].write_bytes(contents)
            print(f"{len(results)} of {job.shards} shards done", file=sys.stderr, flush=True)
        return results


def check_history(zooscan: str, history: str, label: str | None) -> None:
    """Finds before the scan what would make `merge` refuse to store the run."""
    if not Path(history).exists():
        return
    listed = subprocess.run([zooscan, "history", "list", "--json", f"--history={history}"], capture_output=True)
    if listed.returncode:
        raise ChildProcessError(listed.stderr.decode(errors="replace").removeprefix("error: ").strip())
    if any(run["label"] == label for run in json.loads(listed.stdout)):
        raise FileExistsError(
            f'a run labelled "{label}" exists in {history}; choose another --label, or give --replace'
        )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scheduler", required=True, help="address of the Dask scheduler")
    parser.add_argument("--shards", type=int, required=True, help="how many parts; several a worker balance the load")
    parser.add_argument("--out", type=Path, required=True, help="folder for the reports")
    parser.add_argument("--zooscan", default="zooscan", help="the binary (default: from PATH)")
    parser.add_argument("--history", help="store the merged run in this history file")
    parser.add_argument("--label", help="the run's name in the history")
    parser.add_argument("--replace", action="store_true", help="replace the stored run that has this label")
    parser.add_argument("--allow-failures", action="store_true", help="exit 0 even if some models are unreadable")
    parser.add_argument("scan_arguments", nargs="+", metavar="-- ARGUMENT", help="paths and flags for `zooscan scan`")
    arguments = parser.parse_args()
    if arguments.shards < 1:
        parser.error("--shards must be at least 1")
    if arguments.replace and not (arguments.history and arguments.label):
        parser.error("--replace needs --history and --label")
    return arguments


def scan_and_merge(arguments: argparse.Namespace) -> int:
    flags = [f"--{name}={value}" for name in ("out", "history", "label") if (value := getattr(arguments, name))]
    flags += [f"--{name.replace('_', '-')}" for name in ("replace", "allow_failures") if getattr(arguments, name)]
    if arguments.history:
        check_history(arguments.zooscan, arguments.history, None if arguments.replace else arguments.label)
    arguments.out.mkdir(parents=True, exist_ok=True)
    folder, status = Path(tempfile.mkdtemp(prefix="shards-", dir=arguments.out)), COULD_NOT_RUN
    try:
        job = Job(arguments.zooscan, arguments.scan_arguments, arguments.shards, Path.cwd())
        results = scan_shards(arguments.scheduler, job, folder)
        status = subprocess.run([arguments.zooscan, "merge", *results, *flags]).returncode
    finally:
        if status in (0, 1) or not any(folder.iterdir()):
            shutil.rmtree(folder)
        else:
            print(f"note: the finished shards are kept in {folder}, for `zooscan merge`", file=sys.stderr)
    return status if status in (0, 1) else COULD_NOT_RUN


def main() -> int:
    # The client logs a lost scheduler as pages of tracebacks, and raises the error as well.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        return scan_and_merge(parse_arguments())
    except (OSError, KilledWorker) as error:
        print(f"error: {error}", file=sys.stderr)
        return COULD_NOT_RUN


if __name__ == "__main__":
    sys.exit(main())
