"""The four classification data sets, each with a train, a dev and a test split."""

import csv
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pe_lab.data.fallback import SPLITS, fetch_or_announce, sample_rows
from pe_lab.data.lines import read_lines
from pe_lab.data.sentiment_trees import NEUTRAL, read_sentiment_trees
from pe_lab.errors import check_choice, check_int

_POLARITY = ("NEGATIVE", "POSITIVE")
_QUESTIONS = ("ABBR", "DESC", "ENTY", "HUM", "LOC", "NUM")
# The sizes of the PE paper's held-out splits.
_TREC_DEV, _YELP_DEV, _YELP_TEST = 452, 2000, 1000

_Rows = list[tuple[str, str]]  # class, text


@dataclass(frozen=True)
class LabelledTexts:
    """`labels[i]` indexes `classes`; `indices[i]` is the text's place in its whole split."""

    name: str
    split: str
    classes: tuple[str, ...]
    texts: list[str] = field(repr=False)
    labels: list[int] = field(repr=False)
    indices: list[int] = field(repr=False)
    is_sample: bool

    def __len__(self) -> int:
        return len(self.texts)

    def subset(self, size: int, *, seed: int = 0, max_words: int | None = None) -> "LabelledTexts":
        """Up to `size` texts drawn at random. A larger draw begins with the smaller one."""
        chosen = list(range(len(self)))
        random.Random(check_int("seed", seed)).shuffle(chosen)
        if max_words is not None:
            limit = check_int("max_words", max_words, 1)
            chosen = [i for i in chosen if len(self.texts[i].split()) <= limit]
        return pick(self, chosen[: check_int("size", size, 1)])


def pick(data: LabelledTexts, positions: Iterable[int]) -> LabelledTexts:
    chosen = list(positions)
    return replace(
        data,
        texts=[data.texts[i] for i in chosen],
        labels=[data.labels[i] for i in chosen],
        indices=[data.indices[i] for i in chosen],
    )


def load_texts(name: str, split: str = "test", *, fallback: bool = False) -> LabelledTexts:
    """One split of "sst", "rotten_tomatoes", "trec" or "yelp".

    Where the data cannot be had this raises DataError. With `fallback=True`, which is for
    lessons, it shows a notice and returns a small sample instead, with `is_sample` set.
    """
    read, classes, sample = _SETS[check_choice("data set", name, _SETS)]
    check_choice("split", split, SPLITS)
    files = fetch_or_announce(name, split, fallback)
    rows = read(files, split) if files else sample_rows(sample, split)
    texts, labels = [text for _, text in rows], [classes.index(label) for label, _ in rows]
    return LabelledTexts(name, split, classes, texts, labels, list(range(len(rows))), not files)


def _read_sst(files: dict[str, Path], split: str) -> _Rows:
    trees = read_sentiment_trees(files[f"{split}.txt"])
    return [(_POLARITY[t.label > NEUTRAL], t.text) for t in trees if t.label != NEUTRAL]


def _read_rotten_tomatoes(files: dict[str, Path], split: str) -> _Rows:
    # There is no official split. Ours needs no random generator, whose stream could change.
    cycle = ("train",) * 8 + ("dev", "test")
    sides = [read_lines(files[f"rt-polarity.{side}"], "cp1252") for side in ("neg", "pos")]
    return [
        (label, text.strip())
        for i, pair in enumerate(zip(*sides, strict=True))
        if cycle[i % len(cycle)] == split
        for label, text in zip(_POLARITY, pair, strict=True)
    ]


def _read_trec(files: dict[str, Path], split: str) -> _Rows:
    def questions(file: str) -> _Rows:
        rows = [line.partition(" ") for line in read_lines(files[file], "latin-1")]
        return [(label.partition(":")[0], text.strip()) for label, _, text in rows]

    test = questions("TREC_10.label")
    if split == "test":
        return test
    # The training file repeats questions, its own and the test file's: keep the splits apart.
    seen = {text for _, text in test}
    rows = []
    for label, text in questions("train_5500.label"):
        if text not in seen:
            seen.add(text)
            rows.append((label, text))
    return rows[:-_TREC_DEV] if split == "train" else rows[-_TREC_DEV:]


def _read_yelp(files: dict[str, Path], split: str) -> _Rows:
    rows = []
    for name in ("dev.csv", "test.csv"):
        with files[name].open(encoding="utf-8", newline="") as file:
            for review in csv.DictReader(file):
                stars = float(review["label2"].removeprefix("Review Stars: "))
                if stars != 3:
                    rows.append((_POLARITY[stars > 3], review["text"].strip()))
    dev, test = -_YELP_DEV - _YELP_TEST, -_YELP_TEST
    return {"train": rows[:dev], "dev": rows[dev:test], "test": rows[test:]}[split]


class _Set(NamedTuple):
    read: Callable[[dict[str, Path], str], _Rows]
    classes: tuple[str, ...]
    sample: str


_SETS = {
    "sst": _Set(_read_sst, _POLARITY, "films.tsv"),
    "rotten_tomatoes": _Set(_read_rotten_tomatoes, _POLARITY, "films.tsv"),
    "trec": _Set(_read_trec, _QUESTIONS, "questions.tsv"),
    "yelp": _Set(_read_yelp, _POLARITY, "places.tsv"),
}
