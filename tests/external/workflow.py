#!/usr/bin/env python3
"""The example workflows pass actionlint, restore their history or fail without it, and check a pull request.

Needs actionlint and jq on PATH. A script stands in for GitHub's `gh`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

NIGHTLY, PULL_REQUEST = Path("pipelines/github-nightly.yml"), Path("pipelines/github-pull-request.yml")
# `gh api URL --jq FILTER`, and `gh run download ID --name NAME --dir FOLDER`.
GH = """#!/bin/sh
if [ "$1" = api ]; then jq -r "$4" artifacts.json; else mkdir "$7" && printf %s "$3" > "$7/history.db"; fi
"""


def artifact(run, expired=False, branch="main", fork=False):
    origin = {"id": run, "head_branch": branch, "repository_id": 1, "head_repository_id": 2 if fork else 1}
    return {"expired": expired, "created_at": f"2026-01-0{run}T02:17:00Z", "workflow_run": origin}


def step_with(workflow, words):
    (job,) = yaml.safe_load(workflow.read_text())["jobs"].values()
    return next(step["run"] for step in job["steps"] if words in step.get("run", ""))


def restored(artifacts, may_start_anew="false", workflow=NIGHTLY):
    """The exit status of the step, and the run whose history it restored."""
    script = step_with(workflow, "gh api")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "artifacts.json").write_text(json.dumps({"artifacts": artifacts}))
        (folder / "gh").write_text(GH)
        (folder / "gh").chmod(0o755)
        env = {"PATH": f"{name}:{os.environ['PATH']}", "RUNNER_TEMP": name, "MAY_START_ANEW": may_start_anew}
        env |= {
            "GITHUB_REPOSITORY": "team/zoo",
            "GITHUB_REF_NAME" if workflow == NIGHTLY else "GITHUB_BASE_REF": "main",
        }
        status = subprocess.run(["bash", "-e", "-c", script], cwd=folder, env=env, stdout=subprocess.DEVNULL).returncode
        history = folder / "pipelines/out/history.db"
        return status, history.read_text() if history.exists() else None


def checked(binary, change):
    """The exit status and the summary of the pull request's check, after a night and a commit that `change` makes."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree("tests/zoo", folder / "tests/zoo")
        (folder / "pipelines").mkdir()
        shutil.copy("pipelines/nightly.toml", folder / "pipelines")
        commit = "git add tests && git -c user.name=a -c user.email=a@example.org commit -qm change"
        before = f"git init -q && {commit} && zooscan run pipelines/nightly.toml && {change} && {commit}"
        env = {"PATH": f"{binary.parent}:{os.environ['PATH']}", "RUNNER_TEMP": name, "ZOO": "tests/zoo"}
        env |= {"GITHUB_STEP_SUMMARY": f"{name}/summary"}
        shell, quiet = ["bash", "-eo", "pipefail", "-c"], {"cwd": folder, "env": env, "stdout": subprocess.DEVNULL}
        subprocess.run([*shell, before], check=True, **quiet)
        status = subprocess.run([*shell, step_with(PULL_REQUEST, "--baseline")], **quiet).returncode
        return status, (folder / "summary").read_text()


def main():
    binary = Path(sys.argv[1]).resolve()
    renamed = checked(binary, "mv tests/zoo/text/bert.onnx 'tests/zoo/text/-new name.onnx'")
    swapped = checked(binary, "cp tests/zoo/text/bert.onnx tests/zoo/vision/squeezenet.onnx")
    removed = checked(binary, "rm tests/zoo/text/bert.onnx")
    unfit = [artifact(3, expired=True), artifact(4, branch="other"), artifact(5, fork=True)]
    results = {
        "actionlint": subprocess.run(["actionlint", NIGHTLY, PULL_REQUEST]).returncode == 0,
        "a rename passes": renamed[0] == 0 and "1 model renamed" in renamed[1],
        "a removal passes": removed[0] == 0 and "1 model removed" in removed[1],
        "other inputs fail": swapped[0] == 1 and "FAILED: the same inputs and outputs" in swapped[1].replace("\\", ""),
        "a pull request takes its base's report": restored([artifact(2), *unfit], workflow=PULL_REQUEST) == (0, "2"),
        "a pull request without a night fails": restored(unfit, workflow=PULL_REQUEST) == (1, None),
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
