"""What a call raises, and warns of."""

from __future__ import annotations

from typing import Any


class ZooscanError(Exception):
    """The command could not run. The text names the cause."""


class UnreadableModels(ZooscanError):
    """Some models could not be read. `allow_failures=True` gives the result without raising this."""

    def __init__(self, causes: dict[str, str], result: Any) -> None:
        super().__init__(causes, result)
        #: By the model's path.
        self.causes = causes
        #: What the call would have returned.
        self.result = result

    def __str__(self) -> str:
        path, cause = next(iter(self.causes.items()))
        others = len(self.causes) - 1
        return f"{path}: {cause}" + (f" (and {others} more cannot be read)" if others else "")


class ZooscanWarning(UserWarning):
    """Something that may make a result wrong."""
