"""Holds zooscan to the right results of the `cases` and `faults` zoos.

A zoo's cases.json gives each right result in words, and a module of expectations/ tests it. A case without an
expectation fails the check.
"""

import importlib
import json
import pkgutil
import tempfile
import traceback
from pathlib import Path
from typing import Any

import expectations
import onnxruntime
from expectations.case import EXPECTATIONS, Case
from product import Product


def fault_in(product: Product, zoo: Path, entry: dict[str, Any]) -> str | None:
    if entry["name"] not in EXPECTATIONS:
        return "there is no expectation for it"
    with tempfile.TemporaryDirectory() as scratch:
        try:
            EXPECTATIONS[entry["name"]](Case(product.binary, zoo, entry, Path(scratch)))
        except Exception:  # the runtime's exceptions share no base class
            return traceback.format_exc()
    return None


def check(product: Product, zoo: Path) -> tuple[bool, str]:
    """`zoo` is the folder that holds both `cases` and `faults`."""
    onnxruntime.set_default_logger_severity(3)
    for module in pkgutil.iter_modules(expectations.__path__):
        importlib.import_module(f"expectations.{module.name}")
    folders = (zoo / "cases", zoo / "faults")
    cases = {e["name"]: (folder, e) for folder in folders for e in json.loads((folder / "cases.json").read_text())}
    faults = dict.fromkeys(set(EXPECTATIONS) - set(cases), "the zoo has no such case")
    for name, (folder, entry) in cases.items():
        if fault := fault_in(product, folder, entry):
            faults[name] = f"{entry['right']}\n{fault}"
    for name, fault in faults.items():
        print(f"{name}: {fault}")
    return not faults, f"{len(set(cases) - set(faults))} of {len(cases)} cases have the right result"
