"""One function for each command."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path
from typing import Iterable, Literal, Mapping, Sequence, TypeVar, Union

from ._binary import each, run
from ._errors import UnreadableModels
from ._results import ConfigCheck, Fix, Row, Scan, Table, Upgrade, Usability, flat, read_table

#: A URL must be a `str`, because `pathlib` drops one of its two slashes.
AnyPath = Union[str, "os.PathLike[str]"]
Paths = Union[AnyPath, Iterable[AnyPath]]
Texts = Union[str, Iterable[str]]
Dims = Mapping[str, int]
Shapes = Mapping[str, Sequence[int]]
Level = Literal["written", "none", "basic", "extended", "all"]
Platform = Literal["arm", "amd64"]
Rules = Literal["provider", "checker"]
Result = TypeVar("Result")

TABLES = ("models", "providers", "releases", "operators", "blockers")
VIEWS = (("as_is", "as is", ""), ("if_fixed", "if fixed", "fixed_"))


def scan(
    paths: Paths,
    *,
    provider: Paths | None = None,
    ort_version: Texts | None = None,
    rules: Rules | None = None,
    dim: Dims | None = None,
    input_shape: Shapes | None = None,
    level: Level | None = None,
    target_platform: Platform | None = None,
    skip_optimize: bool = False,
    enable_type_reduction: bool = False,
    include: Texts | None = None,
    exclude: Texts | None = None,
    archives: bool = False,
    jobs: int | None = None,
    history: AnyPath | None = None,
    label: str | None = None,
    replace: bool = False,
    no_cache: bool = False,
    shard: str | None = None,
    runtime: AnyPath | None = None,
    runtime_timeout: int | None = None,
    save_ort: AnyPath | None = None,
    optimization_style: Literal["Fixed", "Runtime"] | None = None,
    out: AnyPath | None = None,
    allow_failures: bool = False,
) -> Scan:
    """Analyses the models in files, folders, archives or URLs. The report's files are kept only if `out` is given."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(out or scratch)
        run(
            "scan",
            each(paths),
            out=folder,
            provider=provider,
            ort_version=ort_version,
            rules=rules,
            dim=dim,
            input_shape=input_shape,
            level=level,
            target_platform=target_platform,
            skip_optimize=skip_optimize,
            enable_type_reduction=enable_type_reduction,
            include=include,
            exclude=exclude,
            archives=archives,
            jobs=jobs,
            history=history,
            label=label,
            replace=replace,
            no_cache=no_cache,
            shard=shard,
            runtime=runtime,
            runtime_timeout=runtime_timeout,
            save_ort=save_ort,
            optimization_style=optimization_style,
        )
        whole = json.loads((folder / "scan.json").read_bytes())
        # A scan that finds no operator leaves an earlier config in `out`.
        has_config = any(model.get("needs") or (model["analysis"] or {}).get("kernels") for model in whole["models"])
        file = folder / "required_operators.config"
        config = file.read_text(encoding="utf-8") if has_config and file.exists() else None
        tables = {name: read_table(folder / f"{name}.csv") for name in TABLES}
    unreadable = [model for model in whole["models"] if model["error"]]
    return if_readable(Scan(**tables, config=config, json=whole), unreadable, allow_failures)


def usability(
    model: AnyPath,
    *,
    provider: Paths | None = None,
    ort_version: Texts | None = None,
    rules: Rules | None = None,
    dim: Dims | None = None,
    input_shape: Shapes | None = None,
    skip_optimize: bool = False,
) -> Usability:
    """Says how well each execution provider suits one model."""
    printed = run(
        "usability",
        [model],
        json=True,
        provider=provider,
        ort_version=ort_version,
        rules=rules,
        dim=dim,
        input_shape=input_shape,
        skip_optimize=skip_optimize,
    )
    whole = json.loads(printed)
    providers: Table = []
    blockers: Table = []
    for entry in whole["providers"]:
        providers.append(flat(entry))
        for key, view, prefix in VIEWS:
            if figures := entry.get(key) or entry.get("as_is"):
                providers[-1].update(flat({**figures, "partitions": len(figures["partition_sizes"])}, prefix))
                about = {"provider": entry["provider"], "ort_version": entry["ort_version"], "view": view}
                blockers += [{**about, **flat(blocker)} for blocker in figures["blockers"]]
    return Usability(providers, blockers, whole)


def check_config(
    config: AnyPath,
    paths: Paths,
    *,
    ort_version: str | None = None,
    level: Level | None = None,
    target_platform: Platform | None = None,
    include: Texts | None = None,
    exclude: Texts | None = None,
    archives: bool = False,
    jobs: int | None = None,
    runtime: AnyPath | None = None,
    runtime_timeout: int | None = None,
    allow_failures: bool = False,
) -> ConfigCheck:
    """Says which models the build from the file `config` cannot load."""
    arguments = [config, *each(paths)]
    printed = run(
        "config check",
        arguments,
        json=True,
        ort_version=ort_version,
        level=level,
        target_platform=target_platform,
        include=include,
        exclude=exclude,
        archives=archives,
        jobs=jobs,
        runtime=runtime,
        runtime_timeout=runtime_timeout,
    )
    whole = json.loads(printed)
    failing = [model["path"] for model in whole["failing"]]
    passed = not failing and not whole.get("refused_line") and whole["models_checked"] > 0
    check = ConfigCheck(passed, failing, rows_in(whole["failing"], "lacks"), whole["unneeded"], whole)
    return if_readable(check, whole["unreadable"], allow_failures)


def upgrade(
    old: str,
    new: str,
    paths: Paths,
    *,
    config: AnyPath | None = None,
    provider: Paths | None = None,
    dim: Dims | None = None,
    input_shape: Shapes | None = None,
    level: Level | None = None,
    target_platform: Platform | None = None,
    include: Texts | None = None,
    exclude: Texts | None = None,
    archives: bool = False,
    jobs: int | None = None,
    allow_failures: bool = False,
) -> Upgrade:
    """Says what a zoo gains, and what breaks, between two releases of ONNX Runtime."""
    arguments = [old, new, *each(paths)]
    printed = run(
        "upgrade",
        arguments,
        json=True,
        config=config,
        provider=provider,
        dim=dim,
        input_shape=input_shape,
        level=level,
        target_platform=target_platform,
        include=include,
        exclude=exclude,
        archives=archives,
        jobs=jobs,
    )
    whole = json.loads(printed)
    result = Upgrade(
        whole["breaks"], whole["loading"], whole["verdicts"], whole["kernels_gained"], whole["kernels_lost"], whole
    )
    return if_readable(result, whole["unreadable"], allow_failures)


def extract(
    model: AnyPath,
    out: AnyPath,
    *,
    input: Texts | None = None,
    output: Texts | None = None,
    nodes: AnyPath | None = None,
    type: Mapping[str, str] | None = None,
    dim: Dims | None = None,
    input_shape: Shapes | None = None,
) -> Path:
    """Writes the part of a model between the named tensors, and gives its path."""
    run("extract", [model, out], input=input, output=output, nodes=nodes, type=type, dim=dim, input_shape=input_shape)
    return Path(out)


def extract_partitions(
    model: AnyPath,
    out: AnyPath,
    provider: AnyPath,
    *,
    ort_version: str | None = None,
    rules: Rules | None = None,
    type: Mapping[str, str] | None = None,
    dim: Dims | None = None,
    input_shape: Shapes | None = None,
) -> Table:
    """Writes each partition that a provider would take into the folder `out`, and gives a row for each."""
    run(
        "extract",
        [model, out],
        partitions=provider,
        ort_version=ort_version,
        rules=rules,
        type=type,
        dim=dim,
        input_shape=input_shape,
    )
    return list(json.loads(Path(out, "index.json").read_bytes())["partitions"])


def fix(
    model: AnyPath,
    out: AnyPath | None = None,
    *,
    provider: Paths | None = None,
    ort_version: str | None = None,
    dim: Dims | None = None,
    input_shape: Shapes | None = None,
    approximate: bool = False,
    config: AnyPath | None = None,
    level: Level | None = None,
    target_platform: Platform | None = None,
    runtime: AnyPath | None = None,
    runtime_timeout: int | None = None,
) -> Fix:
    """Writes an equivalent model, or a folder of them, that suits the providers. Without `out`, it is a dry run."""
    arguments = [model] if out is None else [model, out]
    printed = run(
        "fix",
        arguments,
        json=True,
        dry_run=out is None,
        provider=provider,
        ort_version=ort_version,
        dim=dim,
        input_shape=input_shape,
        approximate=approximate,
        config=config,
        level=level,
        target_platform=target_platform,
        runtime=runtime,
        runtime_timeout=runtime_timeout,
    )
    whole = json.loads(printed)
    providers = [
        {"path": fixed["path"], **flat(entry), **flat(entry["before"], "before_"), **flat(entry["after"], "after_")}
        for fixed in whole["models"]
        for entry in fixed["providers"]
    ]
    lacks = [{"path": fixed["path"], "lack": lack} for fixed in whole["models"] for lack in fixed["build_lacks"]]
    return Fix([flat(fixed) for fixed in whole["models"]], rows_in(whole["models"], "changes"), providers, lacks, whole)


def rows_in(models: Table, key: str) -> Table:
    return [{"path": model["path"], **row} for model in models for row in model[key]]


def if_readable(result: Result, unreadable: list[Row], allow_failures: bool) -> Result:
    if unreadable and not allow_failures:
        raise UnreadableModels({model["path"]: model["error"] for model in unreadable}, result)
    return result
