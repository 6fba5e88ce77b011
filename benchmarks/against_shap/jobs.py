"""What is measured on which texts, and a resumable run of it on workers of one thread each."""

import json
from concurrent.futures import ProcessPoolExecutor, as_completed
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from pe_lab.data import load_texts
from pe_lab.errors import FormatError, InputError
from pe_lab.files import write_atomic
from pe_lab.models.words import word_spans
from pe_lab.progress import track

HEADER = {"format": "pe_lab.against_shap", "version": 1}
LENGTHS = (10, 25, 50, 100, 400)  # the reviews cover 150 to 250
BUDGETS = (32, 61, 90, 130, 170, 300, 1000)  # for 30 words, where the default is 170


class Job(NamedTuple):
    part: str
    example: int  # an index into the test split, or a length
    name: str
    text: str = ""


def _examples(data: str, count: int, least: int = 1, most: int = 10**6) -> list[tuple[int, str]]:
    test = load_texts(data, "test")
    drawn = test.subset(len(test))
    pairs = zip(drawn.indices, drawn.texts, strict=True)
    return list(islice(((i, t) for i, t in pairs if least <= len(word_spans(t)) <= most), count))


def all_jobs(tree_sentences: int, pipeline_sentences: int, merge_sentences: int) -> list[Job]:
    """Contenders take turns on each text. The long reviews come last."""
    sentences = _examples("sst", 100)
    ((_, long),) = _examples("yelp", 1, 400, 430)
    ends = [end for _, end in word_spans(long)]

    def each(part: str, texts: list[tuple[int, str]], *names: str) -> list[Job]:
        return [Job(part, index, name, text) for index, text in texts for name in names]

    return [
        Job("static", 0, "pe"),
        *(Job("planted", 30, str(budget)) for budget in BUDGETS),
        *each("merges", sentences[:merge_sentences], "pe"),
        *each("sentences", sentences, "pe", "shap", "loo", "ig"),
        *each("lengths", [(n, long[: ends[n - 1]]) for n in LENGTHS[::-1]], "pe"),
        *each("shapley", _examples("sst", 30, 3, 12), "pe"),
        *each("sentences", sentences[:pipeline_sentences], "shap_pipeline"),
        *each("sentences", sentences[:tree_sentences], "hedge", "he_loo"),
        *each("reviews", _examples("yelp", 20, 150, 250), "pe", "shap"),
    ]


def read_records(path: Path) -> list[dict[str, Any]]:
    try:
        header, *records = map(json.loads, path.read_bytes().splitlines())
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}): check the path.") from error
    except ValueError:
        header = None
    if header != HEADER:
        raise FormatError(f"{path} is damaged, or not from this benchmark: name another file.")
    return records


def run(jobs: list[Job], path: Path, workers: int) -> None:
    records = read_records(path) if path.exists() else []
    done = {(record["part"], record["example"], record["name"]) for record in records}
    pool = ProcessPoolExecutor(workers, get_context("spawn"))
    try:
        waiting = [pool.submit(_measure, job) for job in jobs if job[:3] not in done]
        for future in track(as_completed(waiting), "Measuring", len(waiting)):
            records.append(future.result())
            write_atomic(path, "".join(json.dumps(line) + "\n" for line in [HEADER, *records]))
    finally:
        pool.shutdown(cancel_futures=True)


def _measure(job: Job) -> dict[str, Any]:
    import torch
    from threadpoolctl import threadpool_limits

    from benchmarks.against_shap.measurements import PARTS

    torch.set_num_threads(1)
    with threadpool_limits(1):
        figures = PARTS[job.part](job.text, job.name)
    rounded = {key: round(v, 5) if isinstance(v, float) else v for key, v in figures.items()}
    return {"part": job.part, "example": job.example, "name": job.name, **rounded}
