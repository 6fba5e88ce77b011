"""A report's measurements that are not explanations of test texts, in one JSON file."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pe_lab.errors import FormatError, InputError, first_line
from pe_lab.files import write_atomic

FORMAT = "pe_lab.report"
VERSION = 1


class Notes:
    """Named entries, each written as soon as it is known, so that a stopped run keeps them.

    With the `fingerprint` of a model the file can be started or added to; without, only read.
    """

    def __init__(self, path: Path, fingerprint: str | None = None) -> None:
        self.path = path
        if path.exists() or fingerprint is None:
            self._stored = _read(path)
        else:
            self._stored = {"format": FORMAT, "version": VERSION, "fingerprint": fingerprint}
            self._stored["entries"] = {}
        if fingerprint not in (None, self._stored["fingerprint"]):
            raise InputError(
                f"{path} was measured on another model: give another folder as results."
            )

    def __contains__(self, name: str) -> bool:
        return name in self._stored["entries"]

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise InputError(
                f"{self.path} is unfinished (it has no {name}): run its report without redraw."
            )
        return self._stored["entries"][name]

    def __setitem__(self, name: str, value: Any) -> None:
        # Through JSON, so that a resumed run goes on from the very same numbers.
        self._stored["entries"][name] = json.loads(json.dumps(value, allow_nan=False))
        write_atomic(self.path, json.dumps(self._stored, separators=(",", ":")) + "\n")

    def keep(self, name: str, measure: Callable[..., Any], *arguments: Any) -> Any:
        """The entry, measured only if the file lacks it."""
        if name not in self:
            self[name] = measure(*arguments)
        return self[name]


def _refuse(constant: str) -> None:
    raise ValueError(f"it holds {constant}")


def _read(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes(), parse_constant=_refuse)
        if stored["format"] != FORMAT:
            raise ValueError("it is of another format")
        if not isinstance(stored["version"], int):
            raise ValueError("its version is not a whole number")
        if stored["version"] > VERSION:
            raise FormatError(f"{path} is from a newer release of pe_lab: upgrade to read it.")
        if stored["version"] != VERSION or not isinstance(stored["fingerprint"], str):
            raise ValueError("its header is not valid")
        if not isinstance(stored["entries"], dict):
            raise ValueError("its entries are not an object")
    except OSError as error:
        raise InputError(
            f"Cannot read {path} ({error.strerror}): check the parameters results, size and "
            "dataset, or run the report without redraw."
        ) from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise FormatError(
            f"{path} is damaged ({first_line(error)}): delete it, and run the report again."
        ) from error
    return dict(stored)
