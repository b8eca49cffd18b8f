"""The zooscan commands and outputs that the checks rely on (see docs/outputs.md)."""

import csv
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Product:
    binary: Path

    def run(self, *args: object) -> str:
        done = subprocess.run([self.binary, *map(str, args)], capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise SystemExit(
                f"zooscan {' '.join(map(str, args))} exited {done.returncode}: {done.stderr[-400:].strip()}"
            )
        return done.stdout

    def inspect(self, model: Path, *flags: str, shapes: dict[str, list[int]] | None = None) -> Any:
        bound = [f"--input-shape={name}={','.join(map(str, shape))}" for name, shape in (shapes or {}).items()]
        return json.loads(self.run("inspect", model, "--json", *flags, *bound))

    def config(self, models: Path, *flags: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            self.run("config", "create", *flags, models, Path(folder) / "c.config")
            return (Path(folder) / "c.config").read_text()

    def verdicts(self, zoo: Path, *flags: str) -> dict[tuple[str, str], dict[str, list[int | str]]]:
        """[nodes, supported nodes, partitions, verdict], as is and if fixed, by (model path, provider)."""
        with tempfile.TemporaryDirectory() as folder:
            self.run("scan", zoo, "--out", folder, *flags)
            with open(Path(folder) / "providers.csv", newline="", encoding="utf-8-sig") as file:
                rows = list(csv.DictReader(file))

        def figures(row: dict[str, str], prefix: str) -> list[int | str]:
            cells = (row.get(prefix + column, "") for column in ("nodes", "supported_nodes", "partitions", "verdict"))
            return [int(cell) if cell.isdigit() else cell for cell in cells]

        return {(r["path"], r["provider"]): {"as_is": figures(r, ""), "if_fixed": figures(r, "fixed_")} for r in rows}
