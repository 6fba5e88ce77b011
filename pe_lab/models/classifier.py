"""What every classifier offers, and the game that it makes of a text."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Integral
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logsumexp

from pe_lab.errors import InputError, check_choice
from pe_lab.games.game import Game
from pe_lab.models.words import Encoded

Removal = Literal["del", "pad", "mask"]
Scale = Literal["log_odds", "probability"]
Row = tuple[int, ...]


class Classifier(ABC):
    name: str
    multi_label = False

    @property
    @abstractmethod
    def labels(self) -> tuple[str, ...]: ...

    @abstractmethod
    def encode(self, text: str) -> Encoded: ...

    def encode_pair(self, first: str, second: str) -> Encoded:
        raise InputError(f"{self.name} takes single texts: join the pair, or give its model.")

    def shorten(self, texts: list[str]) -> list[str]:
        """As many whole words from the start of each text as the model takes."""
        return texts

    @abstractmethod
    def filler(self, removal: str) -> int:
        """The id that stands in for a token removed by `pad` or `mask`."""

    @abstractmethod
    def run_rows(self, encoded: Encoded, rows: Sequence[Row]) -> np.ndarray:
        """Logits, one row of classes for each row of ids made from this text."""

    def game(
        self,
        text: str | Encoded,
        target: str | int | None = None,
        removal: Removal = "del",
        scale: Scale = "log_odds",
    ) -> "TextGame":
        """The words as players; the value is the model's belief in `target` (default: its pick)."""
        encoded = text if isinstance(text, Encoded) else self.encode(text)
        rows = RowCache(self, encoded)
        if target is None:
            return TextGame(rows, int(rows.logits([encoded.ids])[0].argmax()), removal, scale)
        return TextGame(rows, self.label_index(target), removal, scale)

    def label_index(self, target: object) -> int:
        """A class by its name in any letter case, or by its index."""
        names = list(self.labels)
        if isinstance(target, str):
            folded = [name.casefold() for name in names]
            if target in names:
                return names.index(target)
            if target.casefold() in folded:
                return folded.index(target.casefold())
        whole = isinstance(target, str | Integral) and str(target).isdecimal()
        if whole and int(str(target)) < len(names):
            return int(str(target))
        raise InputError(
            f"Unknown target {target!r}: choose from {', '.join(names)}, "
            f"or an index from 0 to {len(names) - 1}."
        )

    def log_odds(self, logits: np.ndarray, target: int) -> np.ndarray:
        """From the logits, so that it stays finite where the probability rounds to 1."""
        if self.multi_label:
            return logits[:, target]
        return logits[:, target] - logsumexp(np.delete(logits, target, axis=1), axis=1)


class RowCache:
    """The logits of every row made from one text. Rows with equal ids cost one call."""

    def __init__(self, classifier: Classifier, encoded: Encoded) -> None:
        self.classifier = classifier
        self.encoded = encoded
        self.calls = 0
        self._logits: dict[Row, np.ndarray] = {}

    def logits(self, rows: Sequence[Row]) -> np.ndarray:
        if not rows:
            return np.empty((0, len(self.classifier.labels)))
        if new := [row for row in dict.fromkeys(rows) if row not in self._logits]:
            outputs = self.classifier.run_rows(self.encoded, new)
            self._logits.update(zip(new, outputs, strict=True))
            self.calls += len(new)
        return np.array([self._logits[row] for row in rows], dtype=float)


class TextGame(Game):
    """A text and a classifier as a Game. Make one with `Classifier.game`."""

    def __init__(self, rows: RowCache, target: int, removal: Removal, scale: Scale) -> None:
        super().__init__(len(rows.encoded.words), self._belief)
        check_choice("removal", removal, get_args(Removal))
        check_choice("scale", scale, get_args(Scale))
        self.classifier = rows.classifier
        self.encoded = rows.encoded
        self.words = rows.encoded.words
        self.target = target
        self.removal = removal
        self.scale = scale
        self._rows = rows
        self._filler = None if removal == "del" else self.classifier.filler(removal)

    @property
    def calls(self) -> int:
        """Rows that went through the model, for this game and its variants together."""
        return self._rows.calls

    def add_calls(self, count: int) -> None:
        """Count passes that a method made on the model directly."""
        self._rows.calls += int(count)

    def variant(self, *, removal: Removal | None = None, scale: Scale | None = None) -> "TextGame":
        return TextGame(self._rows, self.target, removal or self.removal, scale or self.scale)

    def rows(self, coalitions: ArrayLike) -> list[Row]:
        """The token ids that the model sees for each coalition."""
        ids, owners = np.array(self.encoded.ids, int), np.array(self.encoded.owners, int)
        kept = self._checked(coalitions)[:, owners] | (owners < 0)
        if self._filler is None:
            return [tuple(ids[row].tolist()) for row in kept]
        return list(map(tuple, np.where(kept, ids, self._filler).tolist()))

    def outputs(self, coalitions: ArrayLike) -> np.ndarray:
        """The logits of every class for each coalition."""
        return self._rows.logits(self.rows(coalitions))

    def logits_of(self, rows: Sequence[Sequence[int]]) -> np.ndarray:
        """The logits for rows of ids built elsewhere, cached and counted like the rest."""
        return self._rows.logits([tuple(map(int, row)) for row in rows])

    def _belief(self, coalitions: np.ndarray) -> np.ndarray:
        log_odds = self.classifier.log_odds(self.outputs(coalitions), self.target)
        return log_odds if self.scale == "log_odds" else expit(log_odds)
