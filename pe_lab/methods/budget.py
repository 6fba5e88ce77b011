"""The limits on what a comparison method may spend."""

from pe_lab.errors import CostError, check_int
from pe_lab.methods.base import Task

MAX_WORDS = 200  # n² calls on a longer text take hours on a CPU


def check_length(method: str, task: Task, max_words: int) -> None:
    """For a method of about n² calls: refuse too long a text, and warn of a costly one."""
    n = len(task.words)
    if n > check_int("max_words", max_words, 1):
        raise CostError(
            f"{method} needs about {n * n:,} model calls or more for {n} words: shorten the text, "
            f"use pe, or pass max_words={n} to go ahead."
        )
    task.announce_cost(method, n * n)


def resolve_budget(method: str, n: int, budget: int | None, *, default: int, least: int) -> int:
    """A budget that the user gives is a hard limit. The default grows when a long text needs it."""
    if budget is None:
        return max(default, least)
    if check_int("budget", budget, 1) < least:
        raise CostError(
            f"{method} needs a budget of at least {least:,} model calls for {n} words, "
            f"not {budget:,}: raise the budget or leave it out."
        )
    return int(budget)
