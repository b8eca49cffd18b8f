#!/usr/bin/env python3
"""The source keeps the order of docs/architecture.md: a module uses only earlier ones, and no files form a circle.

A file uses the file that defines a name, whichever module hands the name on. Tests are left out.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

SOURCE = Path("src")
Name = tuple[str, ...]


def module_of(path: Path) -> Name:
    return tuple(part for part in path.relative_to(SOURCE).with_suffix("").parts if part not in ("mod", "lib"))


def code_of(path: Path) -> str:
    code = re.split(r"#\[cfg\((?:all\()?test\b.*\nmod \w+ \{", path.read_text())[0]
    return re.sub(r"(?m)^\s*//.*", "", code)


def expand(tree: str) -> Iterator[tuple[Name, str]]:
    """Each path in the tree of a `use`, with the name that it gets."""
    if inner := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        items = ",".join(inner[1] + item.strip() for item in inner[2].split(",") if item.strip())
        yield from expand(tree[: inner.start()] + items + tree[inner.end() :])
        return
    for item in tree.split(","):
        path, _, alias = item.strip().partition(" as ")
        parts = tuple(path.removesuffix("::self").split("::"))
        yield parts, alias or parts[-1]


class Crate:
    def __init__(self) -> None:
        paths = [path for path in sorted(SOURCE.rglob("*.rs")) if path != SOURCE / "main.rs"]
        self.code = {module_of(path): code_of(path) for path in paths}
        for module, code in list(self.code.items()):
            for name in re.findall(r"#\[cfg\((?:all\()?test\b.*\n(?:#.*\n)*(?:pub\S* )?mod (\w+);", code):
                self.code = {key: text for key, text in self.code.items() if key[: len(module) + 1] != (*module, name)}
        uses = {module: re.findall(r"(?m)^\s*(?:pub\S* )?use ([^;]+);", code) for module, code in self.code.items()}
        self.imports = {module: {name: path for use in uses[module] for path, name in expand(use)} for module in uses}

    def home(self, module: Name, path: Name) -> Name | None:
        """The module that defines what `path` names within `module`, if it is of this crate."""
        first, rest = path[0], path[1:]
        if first in ("crate", "super", "self"):
            inner = {"crate": (), "super": module[:-1], "self": module}[first]
        elif (*module, first) in self.code:
            inner = (*module, first)
        elif (imported := self.imports[module].get(first)) and imported[0] != first:
            return self.home(module, imported + rest)
        else:
            return None
        return (self.home(inner, rest) or inner) if rest else inner

    def used_by(self, module: Name) -> set[Name]:
        code = re.sub(r"(?m)^\s*(?:pub\S* )?use [^;]+;", "", self.code[module])
        # A name that is only handed on is no use.
        paths = {tuple(path.split("::")) for path in re.findall(r"(?<![\w:.])\w+(?:::\w+)+", code)}
        paths |= {(name,) for name in self.imports[module] if re.search(rf"(?<![\w:.]){re.escape(name)}\b(?!::)", code)}
        paths |= {path for path in self.imports[module].values() if path[-1] == "*"}
        homes = {path: self.home(module, path) for path in paths}
        return {home for path, home in homes.items() if home not in (None, module) and home[-1:] != path[-1:]}


def documented_order() -> list[str]:
    table = Path("docs/architecture.md").read_text().split("## Modules")[1].split("\n## ")[0]
    rows = [line.split("|")[1] for line in table.splitlines() if line.startswith("| `")]
    return [name for row in rows for name in re.findall(r"`(\w+)`", row)]


def circles(uses: dict[Name, set[Name]]) -> Iterator[list[Name]]:
    uses = {module: set(used) for module, used in uses.items()}
    while True:
        try:
            TopologicalSorter(uses).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
            uses[circle[0]].remove(circle[1])
            yield circle


def main() -> int:
    crate, order = Crate(), documented_order()
    uses = {module: crate.used_by(module) for module in crate.code if module}
    faults = [f"docs/architecture.md lacks `{name}`" for name in sorted({key[0] for key in uses} - set(order))]
    place = {name: index for index, name in enumerate(order)}
    for module, used in uses.items():
        later = (
            other for other in sorted(used) if other and place.get(other[0], -1) > place.get(module[0], len(order))
        )
        faults += [f"{'/'.join(module)} uses {'/'.join(other)}, of a later module" for other in later]
    faults += ["a circle: " + " -> ".join("/".join(module) for module in circle) for circle in circles(uses)]
    print(*faults, f"{len(uses)} files with {sum(map(len, uses.values()))} uses, {len(faults)} faults", sep="\n")
    return 1 if faults or not any(uses.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
