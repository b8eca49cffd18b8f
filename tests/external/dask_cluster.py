#!/usr/bin/env python3
"""pipelines/dask_scan.py on a real scheduler and workers on loopback, while workers die and the scheduler closes.

Needs `distributed`. Usage: dask_cluster.py ZOOSCAN
"""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

DRIVER, ZOO = Path("pipelines/dask_scan.py").resolve(), Path("tests/zoo").resolve()
SHARDS, STALLING_SHARDS, PATIENCE_SECONDS = 6, 3, 180
OUTPUTS = ["required_operators.config", "models.csv", "providers.csv", "operators.csv", "blockers.csv"]


def wait_for(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.1)


@contextlib.contextmanager
def started(*command: object, **options) -> Iterator[subprocess.Popen]:
    """A process in a group of its own, which ends with the block."""
    process = subprocess.Popen([sys.executable, *map(str, command)], start_new_session=True, **options)
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def stalling_zooscan(zooscan: Path, folder: Path) -> Path:
    """zooscan, except that on the doomed worker it notes its shard and stalls, so that the kill falls in a task.

    So does the second of STALLING_SHARDS on any worker. Every call is logged.
    """
    wrapper, stalled = folder / "zooscan", shlex.quote(str(folder / "stalled"))
    is_doomed = f'[ -n "$DOOMED" ] || [ "$2" = --shard=2/{STALLING_SHARDS} ]'
    stall = f'if {is_doomed}; then echo "$2" > {stalled}; sleep {PATIENCE_SECONDS}; fi'
    log = f'echo "$@" >> {shlex.quote(str(folder / "calls"))}'
    wrapper.write_text(f'#!/bin/sh\n{log}\n{stall}\nexec {shlex.quote(str(zooscan))} "$@"\n')
    wrapper.chmod(0o755)
    return wrapper


def without_times(out: Path) -> dict:
    run = json.loads((out / "scan.json").read_text())
    del run["run"]["started"], run["run"]["seconds"]
    return run


def checks(zooscan: Path, folder: Path) -> Iterator[tuple[str, bool]]:
    contact = folder / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", contact]
    worker = ["-m", "dask", "worker", *local, "--no-nanny", "--nthreads", 2, "--local-directory", folder]
    quiet = {"stderr": subprocess.DEVNULL}
    with contextlib.ExitStack() as cluster:
        scheduler = cluster.enter_context(started("-m", "dask", "scheduler", *local, "--port", 0, **quiet))
        wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"), "the scheduler did not start")
        driver = [DRIVER, "--scheduler", json.loads(contact.read_text())["address"], "--shards", SHARDS]
        driver += ["--zooscan", stalling_zooscan(zooscan, folder)]

        doomed = cluster.enter_context(started(*worker, env=os.environ | {"DOOMED": "1"}, **quiet))
        stored = ["--history", folder / "h.db", "--label", "v1"]
        scan = started(*driver, *stored, "--out", folder / "sharded", "--", ZOO, stdout=subprocess.PIPE)
        scan = cluster.enter_context(scan)
        wait_for((folder / "stalled").exists, "no shard reached the doomed worker")
        cluster.enter_context(started(*worker, **quiet))
        yield "the run is under way when the worker is killed", scan.poll() is None
        os.killpg(doomed.pid, signal.SIGKILL)
        scan.communicate(timeout=PATIENCE_SECONDS)
        yield "the driver succeeds", scan.returncode == 0

        def scans() -> list[str]:
            return [call for call in (folder / "calls").read_text().splitlines() if call.startswith("scan")]

        def failing(*arguments: object) -> subprocess.Popen:
            return cluster.enter_context(started(*driver, *arguments, stderr=subprocess.PIPE, text=True))

        def ends_with(process: subprocess.Popen, cause: str) -> bool:
            complaint = process.communicate(timeout=PATIENCE_SECONDS)[1]
            return process.returncode == 2 and cause in complaint and "Traceback" not in complaint

        yield "a thread takes one model at a time", all("--jobs=1" in call for call in scans())
        yield "workers write nothing into the driver's folder", all("sharded" not in call for call in scans())
        before, taken = scans(), failing(*stored, "--out", folder / "none", "--", ZOO)
        yield "a taken label is refused before any shard runs", ends_with(taken, "--replace") and scans() == before
        absent = failing("--out", folder / "none", "--", folder / "absent")
        yield "a scan that cannot run ends with its cause", ends_with(absent, "cannot read")

        cut = failing("--shards", STALLING_SHARDS, "--out", folder / "cut", "--", ZOO)
        wait_for(lambda: len(list(folder.glob("cut/*/*.json"))) == 2, "the other shards did not finish")
        scheduler.terminate()
        yield "a scheduler that closes ends the driver with its cause", ends_with(cut, "scheduler")
        yield "the finished shards are kept", len(list(folder.glob("cut/*/*.json"))) == 2

    single, sharded = folder / "single", folder / "sharded"
    subprocess.run([zooscan, "scan", ZOO, "--out", single, "--label", "v1"], check=True, capture_output=True)
    for name in OUTPUTS:
        yield f"{name} equals the single run's", (sharded / name).read_bytes() == (single / name).read_bytes()
    yield "scan.json equals the single run's", without_times(sharded) == without_times(single)
    yield "no shard is left behind", sorted(os.listdir(sharded)) == sorted(os.listdir(single))


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        results = list(checks(Path(sys.argv[1]).resolve(), Path(folder)))
    failed = [name for name, passed in results if not passed]
    for name in failed:
        print("FAILED:", name)
    print(f"{len(results) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
