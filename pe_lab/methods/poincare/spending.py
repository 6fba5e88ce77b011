"""How a budget of model calls is shared between the word scores and the tree."""

from typing import NamedTuple

from pe_lab.errors import CostError, InputError, check_int
from pe_lab.methods.poincare import contributions
from pe_lab.methods.poincare.decoders import Decoder

# Quadratic decoders pass this near 140 words, where a CPU would take hours.
_MOST_CALLS_UNASKED = 20_000
_MOST_WORDS_UNASKED = 1000  # the queue's own work grows as n³
# A row costs time in proportion to its length, so a long text's tree gets fewer of them.
_TREE_WORDS = 8000
_LEAST_TREE_ROWS = 56


class Plan(NamedTuple):
    refine: bool  # whether word scores go beyond the drops
    tree_rows: int


def default_budget(n: int) -> int:
    long_text = _basic(n) + contributions.most_calls(n) + max(_TREE_WORDS // n, _LEAST_TREE_ROWS)
    return min(5 * n + 20, long_text)


def plan(n: int, decode: Decoder, budget: int | None, refine: bool) -> Plan:
    """Every word's drop comes first, then the least that a tree needs, then better word scores."""
    if decode != "lazy":
        spare = None if budget is None else budget - _needed(n, decode)
        return Plan(refine and (spare is None or spare >= contributions.most_calls(n)), n * n)
    spare = (default_budget(n) if budget is None else budget) - _basic(n)
    rest = spare - contributions.most_calls(n)
    if refine and rest >= min(n - 1, _LEAST_TREE_ROWS):
        return Plan(True, rest)
    return Plan(False, spare)


def check_cost(n: int, decode: Decoder, budget: int | None) -> int:
    """The calls to expect. Refuses a budget that cannot be kept, or an unreasonable cost."""
    if budget is not None:
        check_int("budget", budget, 1)
    needed = _needed(n, decode)
    cost = f"decode={decode!r} needs {needed:,} model calls for {n} words"
    if budget is None and needed > _MOST_CALLS_UNASKED:
        raise CostError(f"{cost}: use decode='lazy', or allow it with budget={needed}.")
    if budget is not None and needed > budget:
        remedy = "raise it" if decode == "lazy" else "raise it or use decode='lazy'"
        raise InputError(f"{cost}, more than budget={budget}: {remedy}.")
    if budget is None and n > _MOST_WORDS_UNASKED:
        raise CostError(
            f"A tree of {n:,} words needs minutes of bookkeeping and {default_budget(n):,} model "
            f"calls: split the text, or allow it with budget={default_budget(n)}."
        )
    return needed if decode != "lazy" else min(budget or default_budget(n), n * n + n + 4)


def _basic(n: int) -> int:
    """The text, each word's drop, and the pass that gives the probes their states."""
    return n + 2


def _needed(n: int, decode: Decoder) -> int:
    pairs = n * (n - 1) // 2
    return _basic(n) + {"lazy": 0, "static": pairs + max(n - 2, 0)}.get(decode, (n - 1) ** 2)
