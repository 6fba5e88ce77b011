"""Widgets for PE: a sentence box, the four weights, and Algorithm 1 one merge at a time."""

from functools import lru_cache
from typing import Any

import ipywidgets

from pe_lab.errors import InputError
from pe_lab.explainer import Explainer
from pe_lab.explanation import Explanation
from pe_lab.methods.pe import Signals, measure
from pe_lab.models import Classifier, load_classifier
from pe_lab.viz.algorithm import draw_queue
from pe_lab.viz.disks import draw_disks
from pe_lab.viz.explanation import draw_explanation
from pe_lab.widgets.panel import Panel

__all__ = ["queue_stepper", "sentence_explorer", "weight_explorer"]

_PREDICTED = "the predicted class"
_WEIGHTS = {
    "alpha1": "α₁ meaning",
    "alpha2": "α₂ syntax",
    "beta1": "β₁ prototype",
    "beta2": "β₂ depth",
}


def _sentence_box(text: str) -> ipywidgets.Text:
    return ipywidgets.Text(
        text, description="Sentence", placeholder="Type, then press Enter", layout={"width": "98%"}
    )


def _check_length(classifier: Classifier, text: str, most: int) -> None:
    if (count := len(classifier.encode(text).words)) > most:
        raise InputError(
            f"That is {count} words, and this widget stays quick up to {most}: "
            "shorten it, or call pe_lab.explain in a cell."
        )


def sentence_explorer(text: str = "The plot is not bad at all.", model: Any = None) -> Panel:
    """Type a sentence and see its tree."""
    explainer = Explainer(model)

    @lru_cache(maxsize=32)
    def explain(text: str, target: str) -> Explanation:
        _check_length(explainer.classifier, text, 60)
        return explainer(text, target=None if target == _PREDICTED else target)

    def draw(text: str, target: str, disks: bool) -> str:
        e = explain(text, target)
        return draw_explanation(e).svg() + (draw_disks(e).svg() if disks else "")

    classes = [_PREDICTED, *explainer.classifier.labels]
    return Panel(
        draw,
        text=_sentence_box(text),
        target=ipywidgets.Dropdown(options=classes, description="Explain"),
        disks=ipywidgets.Checkbox(False, description="Show the two disks"),
    )


def weight_explorer(text: str, model: Any = None, *, probes: Any = "auto") -> Panel:
    """The model is asked once for each sentence; the four weights then redraw without it."""
    classifier = load_classifier(model)

    @lru_cache(maxsize=16)
    def signals(text: str, method: str) -> Signals:
        _check_length(classifier, text, 30)
        return measure(text, classifier, method, probes=probes)

    def draw(text: str, method: str, **weights: float) -> str:
        e = signals(text, method).explain("static", **weights)
        return draw_explanation(e).svg() + (draw_disks(e).svg() if e.details["disks"] else "")

    sliders = {
        name: ipywidgets.FloatSlider(
            0, min=0, max=1, step=0.05, description=label, layout={"width": "48%"}
        )
        for name, label in _WEIGHTS.items()
    }
    method = ipywidgets.Dropdown(options=["pe", "pe_paper"], description="Method")
    return Panel(draw, text=_sentence_box(text), **sliders, method=method)


def queue_stepper(signals: Signals, **weights: float) -> Panel:
    """Algorithm 1's queue before each merge."""
    queues = signals.queues(None, **weights)
    if not queues:
        raise InputError("One word has no queue: give a text of at least two.")
    step = ipywidgets.IntSlider(1, min=1, max=len(queues), description="Merge")
    return Panel(lambda step: draw_queue(signals.words, queues, step).svg(), step=step)
