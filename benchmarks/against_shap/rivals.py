"""SHAP's text explainer, as users call it and tuned, giving one score a word like our methods."""

from collections.abc import Callable
from typing import Any

import numpy as np
import shap
import torch
from transformers import pipeline

from pe_lab.models import TransformerClassifier

EVALUATIONS = 500  # SHAP's default
Scorer = Callable[[str, int], np.ndarray]  # from a text and a class


def tuned_shap(classifier: TransformerClassifier) -> Scorer:
    """Partition SHAP on a function in log-odds, in batches of the size that suits this device."""

    def log_odds(texts: np.ndarray) -> np.ndarray:
        batch = classifier.tokenizer(
            list(texts), padding=True, return_tensors="pt", return_token_type_ids=False
        )
        rows = max(1, classifier.batcher.tokens // batch["input_ids"].shape[1])
        with torch.inference_mode():
            parts = zip(*(values.split(rows) for values in batch.values()), strict=True)
            logits = torch.cat(
                [classifier.model(**dict(zip(batch, part, strict=True))).logits for part in parts]
            )
        return (logits - logits.flip(1)).numpy()

    explainer = shap.Explainer(log_odds, shap.maskers.Text(classifier.tokenizer))
    return _by_word(classifier, explainer, batch_size=32)


def pipeline_shap(classifier: TransformerClassifier) -> Scorer:
    """What SHAP's own tutorial does: probabilities from a pipeline, one text at a time."""
    task = {"model": classifier.model, "tokenizer": classifier.tokenizer, "device": "cpu"}
    return _by_word(classifier, shap.Explainer(pipeline("text-classification", top_k=None, **task)))


def _by_word(classifier: TransformerClassifier, explainer: Any, **options: int) -> Scorer:
    def scores(text: str, target: int) -> np.ndarray:
        values = explainer([text], max_evals=EVALUATIONS, silent=True, **options).values[0]
        encoded = classifier.encode(text)
        owned = np.arange(len(encoded.words))[:, None] == np.array(encoded.owners)
        return owned @ values[:, target]

    return scores
