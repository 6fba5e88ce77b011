"""What makes two measurements comparable, in a form that a file can hold."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from pe_lab.errors import InputError, PELabWarning, check_choice
from pe_lab.evaluation.jobs import RANDOM
from pe_lab.methods import NAMES, complete_options
from pe_lab.models import Classifier, TransformerClassifier

Methods = Iterable[str] | Mapping[str, Mapping[str, Any]]


class Variant(NamedTuple):
    method: str
    options: dict[str, Any]


def resolve_methods(methods: Methods) -> dict[str, Variant]:
    """Each name with all its options, defaults included, after the two baselines."""
    if isinstance(methods, str):
        methods = [methods]
    if not isinstance(methods, Iterable):
        raise InputError(f"methods must be names, or a dict from name to options, not {methods!r}.")
    if not isinstance(methods, Mapping):
        methods = {check_choice("method", name, (*NAMES, RANDOM)): {} for name in methods}
    variants = {}
    for name, given in {RANDOM: {}, "loo": {}, **methods}.items():
        if not isinstance(name, str) or not isinstance(given, Mapping):
            raise InputError(
                f"Give {name!r} a dict of options, as in {{'lime': {{'budget': 99}}}}."
            )
        options = dict(given)
        method = options.pop("method", name)
        if name in (*NAMES, RANDOM) and method != name:
            raise InputError(f"{name} is the name of a method: call this {method} something else.")
        if name == RANDOM and options:
            raise InputError("The random ranking takes no options: it follows the run's seeds.")
        variants[name] = Variant(
            method, {} if name == RANDOM else complete_options(method, options)
        )
    return variants


def model_settings(classifier: Classifier) -> dict[str, Any]:
    return {
        "model": _portable_name(classifier.name),
        "fingerprint": getattr(classifier, "fingerprint", None),
        "labels": list(classifier.labels),
    }


def method_settings(variant: Variant, classifier: Classifier) -> dict[str, Any]:
    settings = {"method": variant.method, **variant.options}
    if "probes" in settings:
        settings["probes"] = _probes_digest(settings["probes"], classifier)
    if isinstance(settings.get("language_model"), str | os.PathLike):
        settings["language_model"] = _portable_name(os.fspath(settings["language_model"]))
    for name, value in settings.items():
        try:
            plain = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
            settings[name] = json.loads(json.dumps(plain, allow_nan=False))
        except (TypeError, ValueError):
            raise InputError(
                f"Option {name} of {variant.method} cannot be stored with the results: "
                "give a finite number, a name or a path."
            ) from None
    return settings


def _portable_name(name: str) -> str:
    return os.path.basename(os.path.abspath(name)) if os.path.isdir(name) else name


def _probes_digest(probes: Any, classifier: Classifier) -> str | None:
    """By their weights: "auto" or a path may lead to other probes tomorrow."""
    from pe_lab.probes import Probes, find_probes, load_probes

    if isinstance(probes, str) and probes == "auto":
        probes = find_probes(classifier)
        if probes is None and isinstance(classifier, TransformerClassifier):
            notice = f"There are no probes for {classifier.name}: PE has no hyperbolic terms here."
            warnings.warn(f"{notice} probes=None silences this.", PELabWarning, stacklevel=4)
    if probes is None:
        return None
    if not isinstance(probes, Probes):
        probes = load_probes(probes)
    return str(probes.digest)
