"""Finds the command, and runs it. A process of its own keeps its signal handlers out of the interpreter."""

from __future__ import annotations

import os
import re
import subprocess
import warnings
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from ._errors import ZooscanError, ZooscanWarning

NAME = "zooscan.exe" if os.name == "nt" else "zooscan"
#: Exit statuses: all is well, or the result has findings.
FINISHED = (0, 1)


def binary() -> Path:
    """The command that was installed with this package, unless `ZOOSCAN_BINARY` names another."""
    if named := os.environ.get("ZOOSCAN_BINARY"):
        return Path(named)
    root = Path(__file__).parents[1]
    installed = (
        file for found in metadata.distributions(name="zooscan", path=[str(root)]) for file in found.files or ()
    )
    # `pip install --target` puts it in the first place, and records another.
    for path in (root / "bin" / NAME, *(Path(file.locate()) for file in installed if file.name == NAME)):
        if path.is_file():
            return path.resolve()
    raise ZooscanError("the zooscan command is not installed with this package; reinstall it, or set ZOOSCAN_BINARY")


def each(values: Any) -> list[Any]:
    """One value stands for a list of one."""
    is_many = isinstance(values, Iterable) and not isinstance(values, (str, bytes, os.PathLike))
    return list(values) if is_many else [values]


def flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        if given is True:
            yield flag
        elif isinstance(given, Mapping):
            yield from (f"{flag}={key}={','.join(map(str, each(value)))}" for key, value in given.items())
        elif given is not None and given is not False:
            yield from (f"{flag}={as_text(value)}" for value in each(given))


def as_text(value: Any) -> str:
    if isinstance(value, float):
        raise TypeError(f'{value} is a float; give a release as text, such as "1.20", which as a number is 1.2')
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)


def run(command: str, arguments: Iterable[Any], **options: Any) -> str:
    """Gives what the command printed. Its warnings become Python's."""
    line = [str(binary()), *command.split(), *flags(options), "--", *map(as_text, arguments)]
    try:
        done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace")
    except OSError as error:
        raise ZooscanError(f"cannot run {line[0]}: {error.strerror}") from None
    # A diagnostic starts with its severity, and its later lines are indented.
    said = re.findall(r"(?m)^(error|warning): (.*(?:\n  .*)*)", done.stderr)
    for severity, text in said:
        if severity == "warning":
            warnings.warn(text, ZooscanWarning, stacklevel=3)
    if done.returncode not in FINISHED:
        # The arguments stay out of the text, since a URL among them may be signed.
        errors = "\n".join(text for severity, text in said if severity == "error")
        raise ZooscanError(errors or f"zooscan ended with status {done.returncode}\n{done.stderr}".strip())
    return done.stdout
