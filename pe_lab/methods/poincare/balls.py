"""Where a text's words lie in the semantic and the syntax ball."""

import os
import warnings
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

import numpy as np
import torch

from pe_lab import geometry
from pe_lab.errors import InputError, ModelError, PELabWarning
from pe_lab.methods.base import Task
from pe_lab.models import Classifier, TransformerClassifier
from pe_lab.probes import Probes, find_probes, load_probes
from pe_lab.probes.pair import TRAIN_COMMAND

_ALREADY_TOLD: WeakSet[Classifier] = WeakSet()


@dataclass(frozen=True)
class Balls:
    semantic: np.ndarray  # (n, n): d(h_c,i, h_c,j)
    to_prototype: np.ndarray  # (n,): d(h_c,i, c_k), k being the explained class
    syntax: np.ndarray  # (n, n): d(h_s,i, h_s,j)
    depth: np.ndarray  # (n,): d(h_s,i, 0)
    disks: dict[str, Any] | None  # the same points in two dimensions, for pictures


def place_words(task: Task, probes: Any) -> Balls | None:
    """None if there are no probes. `probes` is "auto", None, a path or a Probes object."""
    classifier = task.classifier
    chosen = _choose_probes(classifier, probes)
    if chosen is None or not isinstance(classifier, TransformerClassifier):
        return None
    states = classifier.states([task.encoded], chosen.layers).words[0]
    task.add_calls(1)
    with torch.no_grad():
        points = chosen.embed(states.to(classifier.device))
    wide = torch.float32 if classifier.device.type == "mps" else torch.float64
    semantic = torch.cat([points.semantic, points.prototypes]).detach().to(wide)
    syntax = points.syntax.to(wide)
    n, c = len(syntax), points.c
    in_semantic = _distances(semantic, c)
    in_syntax = _distances(torch.cat([syntax, torch.zeros_like(syntax[:1])]), c)
    disks = None
    if c:  # the Euclidean twins have no disk
        flat = [_on_disk(points, c) for points in (semantic, syntax)]
        disks = {
            "semantic": flat[0][:n],
            "prototypes": flat[0][n:],
            "labels": classifier.labels,
            "syntax": flat[1],
        }
    return Balls(
        semantic=in_semantic[:n, :n],
        to_prototype=in_semantic[:n, n + task.target],
        syntax=in_syntax[:n, :n],
        depth=in_syntax[:n, n],
        disks=disks,
    )


def _distances(points: torch.Tensor, c: float) -> np.ndarray:
    matrix = geometry.pairwise_distance(points, c=c) if c else torch.cdist(points, points)
    return matrix.cpu().double().numpy()


def _on_disk(points: torch.Tensor, c: float) -> np.ndarray:
    return (geometry.to_disk(points.cpu().double(), c=c).numpy() * c**0.5).round(4)


def _choose_probes(classifier: Classifier, probes: Any) -> Probes | None:
    if probes is None:
        return None
    if isinstance(probes, str) and probes == "auto":
        found = find_probes(classifier) if isinstance(classifier, TransformerClassifier) else None
        if found is None and classifier not in _ALREADY_TOLD:
            _ALREADY_TOLD.add(classifier)
            warnings.warn(_no_probes(classifier), PELabWarning, stacklevel=2)
        return found
    if not isinstance(classifier, TransformerClassifier):
        raise ModelError("Probes read hidden states, and a function has none: pass probes=None.")
    if isinstance(probes, str | os.PathLike):
        probes = load_probes(probes)
    if not isinstance(probes, Probes):
        raise InputError(f'probes must be "auto", None, a path or Probes, not {probes!r}.')
    probes.check(classifier)
    return probes


def _no_probes(classifier: Classifier) -> str:
    notice = f"There are no probes for {classifier.name}, so PE runs without its hyperbolic terms."
    if isinstance(classifier, TransformerClassifier):
        notice += f" {TRAIN_COMMAND} trains them."
    return notice + " probes=None silences this."
