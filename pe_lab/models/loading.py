"""From whatever the user calls a model to a Classifier."""

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch

from pe_lab.errors import ModelError, first_line
from pe_lab.models.classifier import Classifier
from pe_lab.models.device import choose_device
from pe_lab.models.function import FunctionClassifier
from pe_lab.models.transformer import TransformerClassifier

DEFAULT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def load_classifier(model: Any = None, device: str | torch.device = "auto") -> Classifier:
    """Wrap a hub name, a folder, a `(model, tokenizer)` pair, a pipeline or a function.

    A model that is already loaded stays where it is; naming another device works on a copy.
    """
    chosen = choose_device(device)
    if isinstance(model, Classifier):
        if device == "auto" or not isinstance(model, TransformerClassifier):
            return model
        moved = _on_device(model.model, chosen)
        return model if moved is model.model else TransformerClassifier(moved, model.tokenizer)
    if model is None or isinstance(model, str | os.PathLike):
        name = DEFAULT_MODEL if model is None else os.path.expanduser(model)
        # A folder may be written again between two calls, so only hub names are remembered.
        return _load(name, chosen) if os.path.isdir(name) else _load_once(name, chosen)
    if hasattr(model, "model") and hasattr(model, "tokenizer"):
        model = (model.model, model.tokenizer)
    if isinstance(model, tuple | list) and len(model) == 2:
        network, tokenizer = model
        kinds = [kind.__name__ for kind in type(network).__mro__]
        if not any(kind.endswith("ForSequenceClassification") for kind in kinds):
            raise ModelError(
                f"{kinds[0]} is not a classifier: load it with AutoModelForSequenceClassification "
                "and pass (model, tokenizer), in that order."
            )
        return TransformerClassifier(
            network if device == "auto" else _on_device(network, chosen), tokenizer
        )
    if callable(model) and not isinstance(model, torch.nn.Module):
        return FunctionClassifier(model)
    raise ModelError(
        f"Cannot use {type(model).__name__} as a model: give a hub name, a folder, a "
        "(model, tokenizer) pair, a pipeline, or a function from texts to class probabilities."
    )


def _on_device(network: Any, device: torch.device) -> Any:
    there = network.device.type == device.type and device.index in (None, network.device.index)
    return network if there else copy.deepcopy(network).to(device)


def load_network(name: str, **head: Any) -> tuple[Any, Any, list[str]]:
    """A model with a classification head, its tokenizer, and the weights that it lacked."""
    try:
        # The cache first: it is quicker, and works in a room with no network.
        return _from_pretrained(name, True, head)
    except Exception as error:
        if Path(name).exists():
            raise ModelError(
                f"Cannot load a classifier from {name} ({first_line(error)}): give a folder that "
                "holds a model and its tokenizer, both written with save_pretrained."
            ) from error
        return _download(name, head)


def _load(name: str, device: torch.device) -> TransformerClassifier:
    network, tokenizer, missing = load_network(name)
    if missing:
        raise ModelError(
            f"{name} is not a classifier: it has no trained weights for {min(missing)}. "
            "Choose a model fine-tuned for sequence classification."
        )
    return TransformerClassifier(network.to(device), tokenizer, name)


_load_once = lru_cache(maxsize=2)(_load)


def _download(name: str, head: dict[str, Any]) -> tuple[Any, Any, list[str]]:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        # One request without retries, so that a wrong name or no network fails at once.
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=10)
        return _from_pretrained(name, False, head)
    except Exception as error:
        raise ModelError(
            f"Unknown or unreachable model {name!r}: it is not a folder, is not cached and could "
            f"not be downloaded ({first_line(error)}). Check the name; with no network, run "
            f"`hf download {name} --local-dir FOLDER` elsewhere and give FOLDER as the model."
        ) from error


def _from_pretrained(name: str, local: bool, head: dict[str, Any]) -> tuple[Any, Any, list[str]]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    source = {"local_files_only": local, "trust_remote_code": False}
    # Weights made inside the caller's inference_mode() could never give gradients.
    with quiet_transformers(bars=not local), torch.inference_mode(False):
        tokenizer = AutoTokenizer.from_pretrained(name, **source)
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise OSError("the tokenizer's files are missing")
        network, report = AutoModelForSequenceClassification.from_pretrained(
            name, use_safetensors=True, output_loading_info=True, **source, **head
        )
    return network, tokenizer, list(report["missing_keys"])


@contextmanager
def quiet_transformers(bars: bool = False) -> Iterator[None]:
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    hide = logging.is_progress_bar_enabled() and (
        not bars or os.environ.get("PE_LAB_PROGRESS") == "0"
    )
    logging.set_verbosity_error()
    if hide:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if hide:
            logging.enable_progress_bar()
