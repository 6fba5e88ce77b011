"""The parameters that every report takes, checked before any work."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pe_lab.errors import InputError, check_choice
from pe_lab.files import cache_dir, shipped_results
from pe_lab.models import choose_device
from pe_lab.parameters import as_bool
from pe_lab.reports.sizes import DATASETS, SIZES

_DEFAULTS = {
    "dataset": None,
    "size": "laptop",
    "examples": None,
    "seeds": None,
    "device": "auto",
    "results": None,
    "redraw": False,
}
_INJECTED = "# Parameters\n"  # how papermill begins its cell


@dataclass(frozen=True)
class Parameters:
    datasets: tuple[str, ...]
    size: str
    examples: int | None
    seeds: int | None
    device: str
    folder: Path  # holds a folder for each data set
    redraw: bool


def read_parameters(given: Mapping[str, Any], default: str, choices: Sequence[str]) -> Parameters:
    for name in _names(given):
        check_choice("parameter", name, _DEFAULTS)
    values = {name: _unless_blank(given.get(name), usual) for name, usual in _DEFAULTS.items()}
    size = check_choice("size", values["size"], SIZES)
    datasets = _datasets(_unless_blank(values["dataset"], default), choices)
    examples, seeds = _count("examples", values["examples"]), _count("seeds", values["seeds"])
    try:
        redraw = as_bool(values["redraw"])
    except InputError:
        raise InputError(f"Unknown redraw {values['redraw']!r}: choose true or false.") from None
    choose_device(values["device"])
    if redraw and (examples or seeds):
        raise InputError("redraw shows a run as it was measured: leave out examples and seeds.")
    if values["results"] is not None:
        folder = Path(str(values["results"])).expanduser() / size
    elif not redraw:
        folder = cache_dir() / "reports" / size
    elif size == "laptop":
        folder = shipped_results("reports") / size
    else:
        raise InputError(
            f"pe_lab comes with results of size laptop only: to redraw your own {size} run, give "
            f"its folder as results (by default {cache_dir() / 'reports'})."
        )
    return Parameters(datasets, size, examples, seeds, values["device"], folder, redraw)


def _names(given: Mapping[str, Any]) -> list[str]:
    """papermill only logs a parameter that it does not know, so read the cell that it added."""
    if "get_ipython" not in given:
        return list(given)
    cells = [ast.parse(cell) for cell in given.get("_ih", []) if cell.startswith(_INJECTED)]
    nodes = [node for cell in cells for node in ast.walk(cell) if isinstance(node, ast.Name)]
    return [node.id for node in nodes if isinstance(node.ctx, ast.Store)]


def _unless_blank(value: Any, usual: Any) -> Any:
    return usual if value is None or value in ("", "None") else value


def _datasets(value: object, choices: Sequence[str]) -> tuple[str, ...]:
    names = value if isinstance(value, list | tuple) else str(value).split(",")
    chosen: list[str] = []
    for name in names:
        known = check_choice("dataset", str(name).strip(), (*choices, "all"))
        chosen += DATASETS if known == "all" else [known]
    return tuple(dict.fromkeys(chosen))


def _count(name: str, value: object) -> int | None:
    if value is None:
        return None
    if not str(value).isdecimal() or int(str(value)) < 1:
        raise InputError(
            f"{name} cannot be {value!r}: give a whole number from 1, or None for the size's own."
        )
    return int(str(value))
