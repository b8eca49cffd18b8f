#!/usr/bin/env python3
"""A group's converted models, against the real runtime and its converter; docs/apps.md; and a plan's steps.

Usage: apps.py ZOOSCAN, with ZOOSCAN_ZOO set.
"""

import contextlib
import csv
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
import onnxruntime
from onnxruntime.tools.convert_onnx_models_to_ort import OptimizationStyle, convert_onnx_models_to_ort
from onnxruntime.tools.reduced_build_config_parser import parse_config

BINARY = Path(sys.argv[1]).resolve()
REAL = Path(os.environ["ZOOSCAN_ZOO"], "real")
SMALL_ZOO = {
    "vision/efficientnet_lite0": "timm/tf_efficientnet_lite0_ts13_dyn",
    "vision/mobilenet_v2": "torchvision/mobilenet_v2_ts13",
    "vision/mobilenet_v3_small": "torchvision/mobilenet_v3_small_ts12",
    "vision/squeezenet": "torchvision/squeezenet1_1_ts11",
    "text/bert": "transformers/bert_ts12_dyn",
}
PLANNED_ZOO = (
    "custom/bilstm_ts13_dyn",
    "ortquant/bilstm_dynamic",
    "ortquant/mobilenet_v2_qdq",
    "skl2onnx/columns_onehot_logreg",
    "skl2onnx/gbr",
    "torchvision/squeezenet1_0_dynamo22_dyn",
    "torchvision/squeezenet1_1_ts11",
)
FIGURES = ("provider", "ort_version", "nodes", "supported_nodes", "partitions", "verdict", "fixed_verdict", "failure")


def zooscan(folder, *args):
    done = subprocess.run([BINARY, *map(str, args)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, f"zooscan {args} exited {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


def small_zoo(folder):
    for name, origin in SMALL_ZOO.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REAL / f"{origin}.onnx", folder / f"{name}.onnx")


def verdicts(table):
    with open(table, newline="") as file:
        return {(Path(row["path"]).with_suffix(""), *(row[name] for name in FIGURES)) for row in csv.DictReader(file)}


def entries(config):
    required, _ = parse_config(str(config))
    return {(domain, opset, op) for domain, opsets in required.items() for opset, ops in opsets.items() for op in ops}


def inodes(folder):
    return {path: path.stat().st_ino for path in folder.rglob("*.ort")}


def pipeline(folder, keys):
    head = f"sources = 'zoo'\n[scan]\nruntime = '{sys.prefix}'\n[outputs]\nfolder = 'out'\n"
    (folder / "p.toml").write_text(f"{head}[groups.app]\nconvert = true\ntarget_platform = 'arm'\n{keys}")


def as_the_converter(folder, style, keys, most_bytes):
    for model in REAL.rglob("*.onnx"):
        if model.stat().st_size < most_bytes and not list(model.parent.glob(f"{model.stem}*.data")):
            (folder / "zoo").mkdir(exist_ok=True)
            shutil.copy(model, folder / "zoo")
    pipeline(folder, keys)
    zooscan(folder, "run", "p.toml")
    saved = inodes(folder / "out/app/models")
    assert len(saved) == len(list((folder / "zoo").iterdir())) > 5
    for path in saved:
        onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    with contextlib.redirect_stdout(io.StringIO()):
        convert_onnx_models_to_ort(folder / "zoo", folder / "theirs", [style], target_platform="arm")
    (theirs,) = map(entries, (folder / "theirs").glob("*.config"))
    ours = entries(folder / "out/required_operators.app.config")
    # The converter overlooks the saved rewrites, whose operators a device needs where no provider takes their nodes.
    for _, _, op in ours - theirs:
        models = json.loads(zooscan(folder, "config", "why", op, "out/app/models", "--json"))["models"]
        assert any(need["origin"] == "saved_optimization" for model in models for need in model["reasons"]), op
    assert theirs <= ours, theirs - ours

    named = ["--provider=nnapi,coreml-mlprogram"] if keys else []
    zooscan(folder, "scan", "out/app/models", "--out=again", "--target-platform=arm", *named)
    assert verdicts(folder / "again/providers.csv") == verdicts(folder / "out/app/providers.csv")
    zooscan(folder, "run", "p.toml")
    assert inodes(folder / "out/app/models") == saved
    print(f"{style.name}: {len(saved)} models, {len(theirs)} entries, {len(ours - theirs)} more for saved rewrites")


def runtime_style(folder):
    as_the_converter(folder, OptimizationStyle.Runtime, "providers = ['nnapi', 'coreml-mlprogram']", 30e6)
    yes = {row[0].name for row in verdicts(folder / "out/app/providers.csv") if row[6] == "YES"}
    assert "mobilenet_v2_ts13" in yes, yes


def fixed_style(folder):
    as_the_converter(folder, OptimizationStyle.Fixed, "", 5e6)


def only_what_changed_is_converted(folder):
    small_zoo(folder / "zoo")
    pipeline(folder, "providers = 'nnapi'\n[history]\nfile = 'history.db'")
    zooscan(folder, "run", "p.toml")
    before, models = inodes(folder), folder / "out/app/models"
    assert f"{len(before)} reused" in zooscan(folder, "run", "p.toml")

    changed = onnx.load(folder / "zoo/vision/squeezenet.onnx")
    weight = max(changed.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    weight.raw_data = weight.raw_data[4:] + weight.raw_data[:4]
    onnx.save(changed, folder / "zoo/vision/squeezenet.onnx")
    (folder / "zoo/vision/mobilenet_v3_small.onnx").touch()
    (folder / "zoo/text/bert.onnx").unlink()
    (models / "vision/mobilenet_v2.ort").write_bytes(b"damaged")
    zooscan(folder, "run", "p.toml")
    after = inodes(folder)
    assert {path.stem for path in before if before[path] == after.get(path)} == {
        "efficientnet_lite0",
        "mobilenet_v3_small",
    }
    assert set(before) - set(after) == {models / "text/bert.ort"}

    (folder / "p.toml").write_text((folder / "p.toml").read_text().replace("convert = true", ""))
    (folder / "p.toml").write_text(re.sub("runtime = .*", "", (folder / "p.toml").read_text()))
    zooscan(folder, "run", "p.toml")
    assert not models.exists()


def the_manual(folder):
    page = Path("docs/apps.md").read_text()
    toml, shell, (text,) = (re.findall(f"```{kind}\n(.*?)```", page, re.DOTALL) for kind in ("toml", "sh", "text"))
    small_zoo(folder / "models")
    (folder / ".venv").symlink_to(sys.prefix)
    (folder / "apps.toml").write_text(toml[0])
    for line in "".join(shell).splitlines():
        zooscan(folder, *shlex.split(line)[1:])
    for app, command in zip(("android", "ios"), text.splitlines(), strict=True):
        assert f"# {command}\n" in (folder / f"out/required_operators.{app}.config").read_text()
    session = onnxruntime.InferenceSession(folder / "out/android/models/vision/efficientnet_lite0.ort")
    assert session.get_inputs()[0].shape[0] == 1

    (folder / "shipped").mkdir()
    shutil.copy(folder / "out/required_operators.android.config", folder / "shipped/android-4.2.config")
    (folder / "apps.toml").write_text("\n".join(toml))
    assert "passed: covered by shipped/android-4.2.config on 1.32" in zooscan(folder, "run", "apps.toml")


def carry_out(folder, options):
    """Follows each step of the plan for these options, by itself and with those above, and returns the steps' kinds."""

    def saved_by(steps):
        # A later level replaces an earlier one, and only a dropped model's flag repeats.
        flags = {step.get("path", step["change"]): step["flags"] for step in steps}
        words = [sys.prefix if word == "PATH" else word for words in flags.values() for word in words]
        zooscan(folder, "config", "create", "zoo", "c", *options, *words)
        return plan["bytes"] - json.loads(zooscan(folder, "config", "size", "c", "--json"))["bytes"]

    plan = json.loads(zooscan(folder, "config", "plan", "zoo", "--json", "--steps=12", *options))
    assert saved_by([]) == 0
    for count, step in enumerate(plan["steps"], 1):
        for prefix, steps in (("", [step]), ("total_", plan["steps"][:count])):
            stated, accuracy = step[f"{prefix}bytes"], step[f"{prefix}accuracy"]
            if accuracy != "about":
                saved = saved_by(steps)
                assert saved == stated or (saved > stated and accuracy == "at_least"), (options, prefix, saved, step)
    return {(step["change"], step["accuracy"]) for step in plan["steps"]}


def a_plan_saves_what_it_says(folder):
    (folder / "zoo").mkdir()
    for origin in PLANNED_ZOO:
        shutil.copy(REAL / f"{origin}.onnx", folder / "zoo")
    exact = {("drop", "exact"), ("level", "exact")}
    assert carry_out(folder, []) >= {("types", "at_least"), *exact}
    assert carry_out(folder, ["--runtime", sys.prefix]) >= {("types", "exact"), *exact}
    assert carry_out(folder, ["--runtime", sys.prefix, "-t", "--target-platform=amd64"]) >= exact


if __name__ == "__main__":
    onnxruntime.set_default_logger_severity(3)
    for test in (the_manual, only_what_changed_is_converted, fixed_style, runtime_style, a_plan_saves_what_it_says):
        if sys.argv[2:] in ([], [test.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                test(Path(scratch))
            print("passed:", test.__name__)
