"""What an expectation is written with."""

import csv
import json
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from onnxruntime.tools.reduced_build_config_parser import parse_config

NNAPI, NEURAL_NETWORK, ML_PROGRAM = PROVIDERS = ("nnapi", "coreml-neuralnetwork", "coreml-mlprogram")
PLAIN = {"Tanh", "Relu", "Sigmoid"}
WITH_MATMUL = {"Tanh", "MatMul", "Sigmoid"}


def same(got: object, want: object) -> None:
    assert got == want, f"got {got!r}, not {want!r}"


def has(whole: Any, *parts: str) -> None:
    assert all(part in whole for part in parts), f"{whole!r} lacks one of {parts}"


class Case:
    """One entry of a cases.json, and the commands to run on it."""

    def __init__(self, binary: Path, zoo: Path, entry: dict[str, Any], scratch: Path) -> None:
        self.binary, self.folder, self.model, self.cut = binary, zoo / entry["name"], entry["model"], entry["cut"]
        self.flags = [sys.prefix if flag == "RUNTIME" else flag for flag in entry.get("flags", [])]
        self.scratch, self.config, self.part = scratch, scratch / "ops.config", scratch / "part.onnx"
        self.stderr = ""

    def run(self, *args: object, status: int = 0) -> str:
        command = [str(self.binary), *map(str, args), *self.flags]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60)
        assert done.returncode == status, f"{command} exited {done.returncode}, not {status}: {done.stderr}"
        self.stderr = done.stderr
        return done.stdout

    def listed(self) -> set[str]:
        """The operators of the folder's config, as the runtime's parser reads it; other domains as `DOMAIN:OP`."""
        self.run("config", "create", ".", self.config)
        required, _ = parse_config(str(self.config))
        names = (f"{domain}:{op}" for domain, opsets in required.items() for ops in opsets.values() for op in ops)
        return {name.removeprefix("ai.onnx:") for name in names}

    def kept_types(self, operator: str) -> set[str]:
        """The types that the runtime's build keeps for an operator's first input."""
        self.listed()
        _, types = parse_config(str(self.config), enable_type_reduction=True)
        (entry,) = (entry for entry in types.get_cpp_entries() if f" {operator}, Input, 0, " in entry)
        return set(entry.removesuffix(");").split(", ")[4:])

    def shown(self) -> list[str]:
        return self.run("config", "show", self.model).splitlines()

    def scanned(self, status: int = 0) -> dict[str, dict[str, str]]:
        self.run("scan", ".", "--out", self.scratch, status=status)
        with open(self.scratch / "models.csv", newline="", encoding="utf-8-sig") as file:
            return {row["path"]: row for row in csv.DictReader(file)}

    def inspected(self, *flags: str) -> Any:
        return json.loads(self.run("inspect", self.model, "--json", *flags))

    def value(self, name: str, *flags: str) -> tuple[str, list[int | None]]:
        value = self.inspected("--skip-optimize", *flags)["values"][name]
        return value["dtype"], [size if isinstance(size, int) else None for size in value["shape"]]

    def assessed(self, provider: str) -> Any:
        """Under 1.24, from whose source the right results of `cases` come."""
        text = self.run("usability", self.model, "--json", "--ort-version=1.24", "--provider", provider)
        return json.loads(text)["providers"][0]

    def taken(self, *providers: str) -> list[list[int]]:
        """For each provider, the sizes of its partitions."""
        return [self.assessed(provider)["as_is"]["partition_sizes"] for provider in providers or PROVIDERS]

    def extract(self, *flags: str, status: int = 0) -> None:
        ends = [f"--{side}={name}" for side, names in zip(("input", "output"), self.cut) for name in names]
        self.run("extract", self.model, self.part, *ends, *flags, status=status)
        same(self.part.exists(), status == 0)

    def extracted(self, *flags: str) -> onnx.ModelProto:
        """The part, which the runtime loads."""
        self.extract(*flags)
        onnxruntime.InferenceSession(self.part)
        return onnx.load(self.part, load_external_data=False)


def operators(model: onnx.ModelProto) -> list[str]:
    return [node.op_type for node in model.graph.node]


def names(items: Iterable[Any]) -> list[str]:
    return [item.name for item in items]


Expectation = Callable[[Case], object]
EXPECTATIONS: dict[str, Expectation] = {}


def expectation(test: Expectation) -> Expectation:
    EXPECTATIONS[test.__name__] = test
    return test
