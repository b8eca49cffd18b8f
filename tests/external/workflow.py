#!/usr/bin/env python3
"""The example workflow passes actionlint, and restores its history or fails when the cache is gone.

Needs actionlint and jq on PATH. A script stands in for GitHub's `gh`.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

WORKFLOW = Path("pipelines/github-nightly.yml")
# `gh api URL --jq FILTER`, and `gh run download ID --name NAME --dir FOLDER`.
GH = """#!/bin/sh
if [ "$1" = api ]; then jq -r "$4" artifacts.json; else mkdir "$7" && printf %s "$3" > "$7/history.db"; fi
"""


def artifact(run, expired=False, branch="main", fork=False):
    origin = {"id": run, "head_branch": branch, "repository_id": 1, "head_repository_id": 2 if fork else 1}
    return {"expired": expired, "created_at": f"2026-01-0{run}T02:17:00Z", "workflow_run": origin}


def restored(artifacts, may_start_anew="false"):
    """The exit status of the step, and the run whose history it restored."""
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["scan"]["steps"]
    script = next(step["run"] for step in steps if "gh api" in step.get("run", ""))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "artifacts.json").write_text(json.dumps({"artifacts": artifacts}))
        (folder / "gh").write_text(GH)
        (folder / "gh").chmod(0o755)
        env = {"PATH": f"{name}:{os.environ['PATH']}", "RUNNER_TEMP": name, "MAY_START_ANEW": may_start_anew}
        env |= {"GITHUB_REPOSITORY": "team/zoo", "GITHUB_REF_NAME": "main"}
        status = subprocess.run(["bash", "-e", "-c", script], cwd=folder, env=env, stdout=subprocess.DEVNULL).returncode
        history = folder / "pipelines/out/history.db"
        return status, history.read_text() if history.exists() else None


def main():
    unfit = [artifact(3, expired=True), artifact(4, branch="other"), artifact(5, fork=True)]
    results = {
        "actionlint": subprocess.run(["actionlint", WORKFLOW]).returncode == 0,
        "the newest report of the branch is restored": restored([artifact(2), artifact(1), *unfit]) == (0, "2"),
        "a lost history fails the job": restored(unfit) == (1, None),
        "a first or accepted run starts a history": restored([], may_start_anew="true") == (0, None),
    }
    failed = [name for name, passed in results.items() if not passed]
    for name in failed:
        print("FAILED:", name)
    print(f"{len(results) - len(failed)} passed, {len(failed)} failed")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
