"""The papers' tables and figures, measured again. The notebooks in notebooks/reports show them."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pe_lab.errors import check_choice

__all__ = ["NAMES", "open_report"]

NAMES = ("faithfulness", "ablation", "cost", "probes", "gradients")


def open_report(name: str, parameters: Mapping[str, Any]) -> Any:
    """A report, with its parameters checked. `parameters` is a dict, or a notebook's globals."""
    module = import_module(f"{__name__}.{check_choice('report', name, NAMES)}")
    return getattr(module, f"{name.title()}Report")(parameters)
