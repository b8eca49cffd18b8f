"""The command line that the generators share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def write_or_check(target: str, render: Callable[[], str], description: str | None) -> None:
    """Writes `target`, a path in the project, or with --check fails if it is out of date."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the file is out of date")
    if not parser.parse_args().check:
        (ROOT / target).write_text(render(), encoding="utf-8")
    elif (ROOT / target).read_text(encoding="utf-8") != render():
        name = Path(sys.argv[0]).stem.removeprefix("generate_")
        sys.exit(f"{target} is out of date: run tools/regenerate.py {name}")
