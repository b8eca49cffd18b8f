"""What a check is known to leave out or to find wrong: a file in pins/ for each check, and a line for each finding."""

from collections.abc import Iterable
from pathlib import Path

FOLDER = Path(__file__).with_name("pins")


def read(name: str) -> set[str]:
    lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return {line for line in lines if line and not line.startswith("#")}


def hold(name: str, findings: Iterable[str], *, varies: bool = False) -> bool:
    """Whether the findings are exactly those pinned. A pin that no longer applies fails too, so that it is removed.

    Where what the runtime can run `varies` with the processor, such a pin is only printed.
    """
    found, pinned = set(findings), read(name)
    for line in sorted(found - pinned):
        print(f"pins/{name}.txt lacks: {line}")
    for line in sorted(pinned - found):
        print(f"pins/{name}.txt can lose: {line}")
    return found <= pinned if varies else found == pinned
