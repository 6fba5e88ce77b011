"""What an absent word becomes: the shared removals, and three that only some authors use.

hide        [PAD] that the model cannot attend to, so the other words keep their positions
underscore  the word "_"
guess       a masked language model's top guess
"""

from collections.abc import Iterable
from functools import cached_property
from typing import cast, get_args

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit

from pe_lab.errors import ModelError
from pe_lab.games.game import Game
from pe_lab.methods.base import Task
from pe_lab.models.classifier import Removal
from pe_lab.models.language_model import DEFAULT_LANGUAGE_MODEL, GapFiller, load_gap_filler
from pe_lab.models.rewriting import Rewriter
from pe_lab.models.transformer import TransformerClassifier

Kept = NDArray[np.bool_]


class Absence:
    """Logits and games for one task under one removal, cached and counted like the task's own."""

    def __init__(
        self, task: Task, removal: str, language_model: str = DEFAULT_LANGUAGE_MODEL
    ) -> None:
        self._task, self._removal, self._language_model = task, removal, language_model
        self._transformer = isinstance(task.classifier, TransformerClassifier)
        if removal in ("hide", "guess") and not self._transformer:
            raise ModelError(f'removal="{removal}" needs a transformers model: choose "del".')
        self._known = {np.ones(len(task.words), bool).tobytes(): self._whole_text()}
        self.language_model_calls = 0

    def game(self, scale: str) -> Game:
        """`scale` is "probability", "log_odds" or "logit"."""
        classifier, target = self._task.classifier, self._task.target
        # A function, or a head with one output, has no logit of its own for each class.
        has_logit = self._transformer and self._classifier.model.config.num_labels > 1

        def evaluate(kept: Kept) -> np.ndarray:
            logits = self.logits(kept)
            if scale == "logit" and has_logit:
                return logits[:, target]
            log_odds = classifier.log_odds(logits, target)
            return expit(log_odds) if scale == "probability" else log_odds

        return Game(len(self._task.words), evaluate)

    def logits(self, kept: Kept) -> np.ndarray:
        if self._removal in get_args(Removal):
            return self._task.game(cast(Removal, self._removal)).outputs(kept)
        keys = [row.tobytes() for row in kept]
        if new := {key: k for k, key in enumerate(keys) if key not in self._known}:
            ask = {"hide": self._hide, "underscore": self._underscore, "guess": self._guess}
            outputs = ask[self._removal](kept[list(new.values())])
            self._known.update(zip(new, outputs, strict=True))
        return np.array([self._known[key] for key in keys], dtype=float)

    def _whole_text(self) -> np.ndarray:
        return self._task.game().logits_of([self._task.encoded.ids])[0]

    @property
    def _classifier(self) -> TransformerClassifier:
        return cast(TransformerClassifier, self._task.classifier)

    @cached_property
    def _filler(self) -> GapFiller:
        return load_gap_filler(self._language_model, self._classifier.device)

    def _hide(self, kept: Kept) -> np.ndarray:
        classifier, owners = self._classifier, np.array(self._task.encoded.owners)
        ids = torch.tensor(self._task.game("pad").rows(kept), device=classifier.device)
        seen = torch.tensor(kept[:, owners] | (owners < 0), device=classifier.device).long()

        def run(batch: list[int]) -> tuple[torch.Tensor, ...]:
            inputs = {"input_ids": ids[batch], "attention_mask": seen[batch]}
            inputs |= classifier.segment_inputs(self._task.encoded, ids[batch])
            return classifier.forward(**inputs).unbind()

        with classifier.evaluating(), torch.inference_mode():
            logits = classifier.batcher.map(run, [len(owners)] * len(kept), "Asking the model")
        self._task.add_calls(len(kept))
        return torch.stack(logits).cpu().numpy()

    def _underscore(self, kept: Kept) -> np.ndarray:
        if self._transformer:
            return self._rewritten(
                dict.fromkeys(np.flatnonzero(~row).tolist(), "_") for row in kept
            )
        # A function's ids are word positions, so "_" is lent the position after the last.
        classifier, n = self._task.classifier, len(self._task.words)
        rows = list(map(tuple, np.where(kept, np.arange(n), n).tolist()))
        self._task.add_calls(len(rows))
        return classifier.run_rows(classifier.encode(f"{self._task.encoded.text} _"), rows)

    def _guess(self, kept: Kept) -> np.ndarray:
        words = self._task.words
        drafts = [[w if keep else None for w, keep in zip(words, row, strict=True)] for row in kept]
        gaps = [(draft, position) for draft, position in np.argwhere(~kept).tolist()]
        guesses, calls = self._filler.fill(drafts, gaps)
        self.language_model_calls += calls
        replaced: list[dict[int, str]] = [{} for _ in drafts]
        for (draft, position), guess in zip(gaps, guesses, strict=True):
            replaced[draft][position] = guess
        return self._rewritten(replaced)

    def _rewritten(self, replaced: Iterable[dict[int, str]]) -> np.ndarray:
        rewriter = Rewriter(self._classifier, self._task.encoded)
        return self._task.game().logits_of([rewriter.row(words) for words in replaced])
