"""The two ways in: `explain` for one text, `Explainer` for many."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, overload

import numpy as np

from pe_lab.errors import InputError, check_int
from pe_lab.explanation import Explanation
from pe_lab.methods import complete_options, find_method
from pe_lab.methods.base import Attribution, Task
from pe_lab.models import TransformerClassifier, load_classifier
from pe_lab.models.words import check_text
from pe_lab.progress import track


class Explainer:
    """Loads a model once, then explains a text or a list of texts. Takes `explain`'s options."""

    def __init__(
        self,
        model: Any = None,
        method: str = "pe",
        *,
        target: str | int | None = None,
        device: str = "auto",
        seed: int = 0,
        **options: Any,
    ) -> None:
        self.method = method
        self.options = complete_options(method, options)
        self.seed = check_int("seed", seed)
        self.classifier = load_classifier(model, device)
        self.target = None if target is None else self.classifier.label_index(target)

    @overload
    def __call__(self, text: str, *, target: str | int | None = None) -> Explanation: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(
        self, text: Iterable[str], *, target: str | int | None = None
    ) -> list[Explanation]: ...
    def __call__(self, text: Any, *, target: Any = None) -> Explanation | list[Explanation]:
        target = self.target if target is None else target
        if isinstance(text, str | bytes | bytearray | Mapping) or not isinstance(text, Iterable):
            single: Any = text  # encode names the problem with anything but a string
            return self._explain(self.classifier.encode(single), target)
        encoded = []
        for position, item in enumerate(text):  # a bad text stops the list before any work
            try:
                encoded.append(self.classifier.encode(item))
            except InputError as error:
                raise InputError(f"Text {position} of the list: {error}") from None
        return [self._explain(item, target) for item in track(encoded, "Explaining")]

    def _explain(self, encoded: Any, target: str | int | None) -> Explanation:
        task = Task(self.classifier, encoded, target, self.seed)
        attribution = find_method(self.method)(task, **self.options)
        return build_explanation(task, attribution, self.method, self.options)


def explain(
    text: str,
    model: Any = None,
    method: str = "pe",
    *,
    target: str | int | None = None,
    device: str = "auto",
    seed: int = 0,
    **options: Any,
) -> Explanation:
    """Explain one prediction.

    `model` is a hub name, a folder, a `(model, tokenizer)` pair, a pipeline, or a function from
    a list of texts to class probabilities; the default is DistilBERT fine-tuned on SST-2.
    `target` is the class to explain, by name or index; the default is the predicted one.
    Other options go to the method, for example `decode="exact"` or `removal="pad"`.
    """
    check_text(text)  # before the model loads
    return Explainer(model, method, target=target, device=device, seed=seed, **options)(text)


def build_explanation(
    task: Task, attribution: Attribution, method: str, options: Mapping[str, Any]
) -> Explanation:
    classifier, game = task.classifier, task.game(scale="probability")
    merges = len(attribution.tree.merges) if attribution.tree else 0
    group_scores = attribution.group_scores
    settings = {"model": classifier.name, "target": task.target, "seed": task.seed, **options}
    if isinstance(classifier, TransformerClassifier):
        settings["device"] = classifier.device.type
    return Explanation(
        text=task.encoded.text,
        words=list(task.words),
        scores=[float(score) for score in attribution.scores],
        probability=game.full,
        label=classifier.labels[task.target],
        prediction=classifier.labels[task.prediction],
        method=method,
        unit=attribution.unit,
        model_calls=task.calls,
        tree=attribution.tree,
        group_scores=[np.nan] * merges if group_scores is None else list(map(float, group_scores)),
        estimated=[bool(flag) for flag in attribution.estimated] or [False] * merges,
        interactions=attribution.interactions,
        settings=_plain(settings),
        details=_plain(attribution.details),
    )


def _plain(value: Any) -> Any:
    """What JSON can hold, so that an explanation is the same after saving and loading."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not np.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    return os.fspath(value) if isinstance(value, os.PathLike) else type(value).__name__
