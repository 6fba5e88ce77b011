"""What every method is given, and what it returns."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pe_lab.errors import ModelError, PELabWarning
from pe_lab.methods import NAMES, NEED_TRANSFORMER
from pe_lab.models.classifier import Classifier, Removal, Scale, TextGame
from pe_lab.models.transformer import TransformerClassifier
from pe_lab.models.words import Encoded
from pe_lab.trees.tree import Tree

_TOKENS_IN_HALF_AN_HOUR = 2_000_000  # DistilBERT on two cores
_GPU_GAIN = 30


class Task:
    """One text, one classifier and the class to explain. Its games share one cache and count."""

    def __init__(
        self,
        classifier: Classifier,
        text: str | Encoded,
        target: str | int | None = None,
        seed: int = 0,
    ) -> None:
        self.classifier = classifier
        self.encoded = text if isinstance(text, Encoded) else classifier.encode(text)
        self.words = self.encoded.words
        self.seed = seed
        self._chosen = target

    @cached_property
    def _game(self) -> TextGame:
        # Made on first use, so that a method can refuse costly work before any model call.
        return self.classifier.game(self.encoded, self._chosen)

    @property
    def target(self) -> int:
        return self._game.target

    @property
    def prediction(self) -> int:
        return int(self._game.logits_of([self.encoded.ids])[0].argmax())

    def game(self, removal: Removal = "del", scale: Scale = "log_odds") -> TextGame:
        return self._game.variant(removal=removal, scale=scale)

    @property
    def calls(self) -> int:
        return self._game.calls

    def add_calls(self, count: int) -> None:
        """Count passes made on the model directly; a backward pass counts as two more."""
        self._game.add_calls(count)

    def announce_cost(self, method: str, calls: int) -> None:
        """Warn, before it starts, of work that takes a laptop about half an hour or more."""
        on_gpu = getattr(getattr(self.classifier, "device", None), "type", "cpu") != "cpu"
        tokens = len(self.encoded.ids)
        if calls * tokens > _TOKENS_IN_HALF_AN_HOUR * (_GPU_GAIN if on_gpu else 1):
            warnings.warn(
                f"{method} is about to make some {calls:,} model calls of {tokens} tokens, which "
                "can take hours: interrupt it and shorten the text, or use pe at its defaults.",
                PELabWarning,
                stacklevel=2,
            )

    def require_transformer(self, method: str) -> TransformerClassifier:
        if not isinstance(self.classifier, TransformerClassifier):
            others = ", ".join(name for name in NAMES if name not in NEED_TRANSFORMER)
            raise ModelError(
                f"{method} needs the gradients or layers of a transformers model, and a function "
                f"has none: pass (model, tokenizer), or choose from {others}."
            )
        return self.classifier


@dataclass
class Attribution:
    scores: Sequence[float] | np.ndarray
    unit: str  # what a score measures, for the legend
    tree: Tree | None = None
    group_scores: Sequence[float] | np.ndarray | None = None  # one for each merge
    estimated: Sequence[bool] | np.ndarray = ()  # for each merge: not measured on the model
    interactions: np.ndarray | None = None  # (n, n); NaN where never computed
    details: dict[str, Any] = field(default_factory=dict)
