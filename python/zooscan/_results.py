"""What the functions return. Each result's `json` is all that the command gave."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Dict, List

Row = Dict[str, Any]
Table = List[Row]

#: Text, even where every cell looks like a number: release 1.20 is not 1.2, and a file may be named 7.
TEXT_COLUMNS = frozenset(
    "path provider ort_version loads_on error warnings producer inputs outputs own_kernels assumed_sizes domain operator "
    "cause id effect failure partition_sizes top_blocker top_blocker_id conditions_read_from "
    "verdict fixed_verdict verdict_without format failure_id cautions basis".split()
)
NUMBER = re.compile(r"-?\d+(\.\d+)?")
#: The files guard spreadsheets against formulas with an apostrophe.
GUARD = re.compile(r"^'(?=\s*[-=+@])")
LONGEST_CELL = 2**31 - 1


def read_table(path: Path) -> Table:
    earlier_limit = csv.field_size_limit(LONGEST_CELL)
    try:
        with path.open(newline="", encoding="utf-8") as file:
            return [{name: value_of(name, cell) for name, cell in row.items()} for row in csv.DictReader(file)]
    finally:
        csv.field_size_limit(earlier_limit)


def value_of(column: str, cell: str) -> str | int | float | bool | None:
    text = GUARD.sub("", cell)
    if column in TEXT_COLUMNS:
        return text
    if number := NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    return {"": None, "true": True, "false": False}.get(text, text)


def flat(row: Row, prefix: str = "") -> Row:
    """The fields of `row` that fit in a cell."""
    return {prefix + name: value for name, value in row.items() if not isinstance(value, (dict, list))}


@dataclass(frozen=True, repr=False)
class Scan:
    """The tables are the CSV files of those names."""

    models: Table
    providers: Table
    releases: Table
    operators: Table
    blockers: Table
    #: The text of the reduced-build config. There is none if no readable model has an operator.
    config: str | None
    json: Row

    def __repr__(self) -> str:
        return f"<Scan of {len(self.models)} models>"


@dataclass(frozen=True)
class Usability:
    #: A row for each provider and release. The figures with every input shape fixed start with `fixed_`.
    providers: Table
    #: A row for each cause of fallback, provider, release and view.
    blockers: Table = field(repr=False)
    json: Row = field(repr=False)


@dataclass(frozen=True)
class ConfigCheck:
    #: Whether the build loads every model that could be read.
    passed: bool
    #: The paths of the models that it does not load.
    failing: list[str]
    #: A row for each thing that one of those lacks.
    lacks: Table = field(repr=False)
    #: A row for each entry of the config that no model needs.
    unneeded: Table = field(repr=False)
    json: Row = field(repr=False)


@dataclass(frozen=True)
class Upgrade:
    #: Whether something that works under the old release does not under the new one.
    breaks: bool
    #: The models whose loading changes.
    loading: Table = field(repr=False)
    verdicts: Table = field(repr=False)
    kernels_gained: Table = field(repr=False)
    kernels_lost: Table = field(repr=False)
    json: Row = field(repr=False)


@dataclass(frozen=True)
class Fix:
    #: A row for each model, with its `path` and `out`.
    models: Table
    #: A row for each kind of rewrite in each model.
    changes: Table
    #: A row for each model and provider. The figures start with `before_` and `after_`.
    providers: Table
    #: With a config, a row for each thing that its build lacks for a fixed model.
    build_lacks: Table
    json: Row = field(repr=False)
