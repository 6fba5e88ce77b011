"""The result of every method."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pe_lab.errors import InputError
from pe_lab.files import write_atomic
from pe_lab.trees.tree import Tree

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Group(NamedTuple):
    positions: tuple[int, ...]
    score: float
    text: str  # its words, with "…" for each gap
    estimated: bool = False  # True if the score was not measured on the model


@dataclass(eq=False, repr=False, kw_only=True)
class Explanation:
    """Words with signed scores and, if the method builds one, a tree of scored groups.

    A higher score is more support for `label`, the explained class, whose `probability` is the
    model's on the whole text. `prediction` is the class that the model picked.
    """

    text: str
    words: list[str]
    scores: list[float]
    label: str
    probability: float
    prediction: str
    method: str
    unit: str
    model_calls: int
    tree: Tree | None = None
    group_scores: list[float] = field(default_factory=list)  # one for each of `groups`
    estimated: list[bool] = field(default_factory=list)  # one for each of `groups`
    interactions: np.ndarray | None = None  # word by word; NaN where never computed
    settings: dict[str, Any] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def groups(self) -> tuple[tuple[int, ...], ...]:
        """The merges in order, each a sorted tuple of word positions; () for a flat method."""
        return self.tree.groups if self.tree else ()

    @property
    def truncated(self) -> bool:
        """Whether `text` is only the start of what was given, whose length is in `details`."""
        return "truncated_from" in self.details

    def nodes(self) -> list[Group]:
        """Every word in reading order, then every group in merge order."""
        words = [Group((i,), self.scores[i], word) for i, word in enumerate(self.words)]
        merges = zip(self.groups, self.group_scores, self.estimated, strict=True)
        return words + [Group(g, score, self._phrase(g), guess) for g, score, guess in merges]

    def _phrase(self, positions: tuple[int, ...]) -> str:
        pieces = [self.words[positions[0]]]
        for previous, position in zip(positions, positions[1:], strict=False):
            pieces += ["…"] * (position > previous + 1) + [self.words[position]]
        return " ".join(pieces)

    def cut(self, k: int) -> list[Group]:
        """The tree cut into `k` disjoint scored groups that cover the text, in reading order."""
        if self.tree is None:
            raise InputError(f"{self.method} builds no tree to cut: use a method such as pe.")
        by_positions = {node.positions: node for node in self.nodes()}
        return [by_positions[positions] for positions in self.tree.cut(k)]

    def plot(self, ax: "Axes | None" = None, *, fold: bool = True) -> "Figure":
        """In a text of more than 40 words, `fold` draws each unimportant group as one line."""
        from pe_lab.viz.explanation import draw_explanation

        return draw_explanation(self, fold).figure(ax)

    def plot_disks(self, ax: "Axes | None" = None) -> "Figure":
        """The words in the semantic and the syntax ball, for `pe` and `pe_paper`."""
        from pe_lab.viz.disks import draw_disks

        return draw_disks(self).figure(ax)

    def plot_interactions(self, ax: "Axes | None" = None) -> "Figure":
        from pe_lab.viz.matrix import plot_interactions

        return plot_interactions(self, ax)

    def to_html(self) -> str:
        """One self-contained page, on which groups fold and light up their words."""
        from pe_lab.viz.page import html_page

        return html_page(self)

    def to_frame(self) -> "pd.DataFrame":
        """One row for each word (`merge` 0), then one for each group."""
        import pandas as pd

        frame = pd.DataFrame(self.nodes())[["text", "positions", "score", "estimated"]]
        frame.insert(0, "merge", [0] * len(self.words) + list(range(1, len(self.groups) + 1)))
        return frame

    def to_json(self) -> str:
        from pe_lab.storage import dumps

        return dumps(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON that `pe_lab.load` reads back."""
        write_atomic(path, self.to_json() + "\n")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Explanation) and self.to_json() == other.to_json()

    def __str__(self) -> str:
        from pe_lab.viz.terminal import describe

        return describe(self)

    def __repr__(self) -> str:
        return (
            f"<Explanation by {self.method}: {self.label} {self.probability:.4f}, "
            f"{len(self.words)} words, {len(self.groups)} groups>"
        )

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        from pe_lab.viz.explanation import draw_explanation

        return draw_explanation(self).mimebundle()
