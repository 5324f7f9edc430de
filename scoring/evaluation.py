"""`evaluate`: sacrebleu's BLEU, TER and chrF without regard to case, and a paired bootstrap."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.metrics.base import Metric

from ..etl.files.paths import PathLike, as_paths
from ..etl.runners.threads import process_map
from ..schemas.errors import DbicsError, check_choice
from ..schemas.ragged import Array
from ..schemas.settings import TOKENIZERS
from .references import by_sentence, read_aligned

METRICS = ("BLEU", "TER", "chrF")

_PART_LINES = 500


@dataclass(frozen=True)
class Score:
    value: float
    margin: float  # half the width of the 95% interval
    p: float | None  # of a difference from the baseline this large by chance; None for the baseline
    signature: str  # sacrebleu's

    def __str__(self) -> str:
        return f"{self.value:.2f} ± {self.margin:.2f}" + (f" (p = {self.p:.3f})" if self.p else "")


@dataclass(frozen=True)
class SystemScores:
    system: str
    scores: dict[str, Score]  # by metric


def evaluate(
    *,
    reference: PathLike | Iterable[PathLike],
    systems: PathLike | Iterable[PathLike],
    tokenize: str = "13a",
    metrics: Iterable[str] = METRICS,
    samples: int = 1000,
    seed: int = 12345,
) -> list[SystemScores]:
    """Score each system's file, and test each against the first (Koehn 2004)."""
    references, outputs = as_paths(reference), as_paths(systems)
    check_choice("tokeniser", tokenize, TOKENIZERS)
    if not references or not outputs:
        raise DbicsError("evaluation needs at least one reference and one system")
    if not 1 <= samples <= 100_000 or seed < 0:
        raise DbicsError("samples must be from 1 to 100000, and the seed at least 0")
    files = read_aligned([*references, *outputs])
    rows = by_sentence(files[: len(references)])
    streams = [
        [row[at] if at < len(row) else None for row in rows] for at in range(len(references))
    ]

    results = [SystemScores(str(path), {}) for path in outputs]
    for name in metrics:
        metric = _metric(name, tokenize, streams)
        baseline: tuple[float, Array] | None = None
        counted = _statistics(metric, files[len(references) :], streams)
        for result, statistics in zip(results, counted, strict=True):
            value = _score(metric, statistics)
            resampled = _resample(metric, statistics, samples, seed)
            low, high = np.quantile(resampled, [0.025, 0.975])
            p = None if baseline is None else _p(value - baseline[0], resampled - baseline[1])
            result.scores[name] = Score(
                value, float(high - low) / 2, p, str(metric.get_signature())
            )
            baseline = baseline or (value, resampled)
    return results


def as_table(results: Sequence[SystemScores]) -> str:
    """Each score with its 95% interval and its p against the first system, and the signatures."""
    rows = [["System", *results[0].scores]]
    for result in results:
        rows.append([result.system, *map(str, result.scores.values())])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    signatures = [f"{name}: {score.signature}" for name, score in results[0].scores.items()]
    return "\n".join([*lines, "", *signatures])


def _metric(name: str, tokenize: str, references: list) -> Metric:
    check_choice("metric", name, METRICS)
    if name == "BLEU":
        return BLEU(lowercase=True, force=True, tokenize=tokenize, references=references)
    if name == "TER":
        return TER(case_sensitive=False, references=references)
    return CHRF(lowercase=True, references=references)


def _statistics(metric: Metric, systems: Sequence[Sequence[str]], references: list) -> Array:
    """[systems, sentences, statistics]. Systems share most lines, and TER is slow."""
    places: dict[tuple[int, str], int] = {}
    rows = [[places.setdefault(item, len(places)) for item in enumerate(x)] for x in systems]
    items = [(line, *(stream[at] for stream in references)) for at, line in places]
    parts = [items[start : start + _PART_LINES] for start in range(0, len(items), _PART_LINES)]
    workers = min(len(parts), pa.cpu_count()) if isinstance(metric, TER) else 1
    return np.concatenate(list(process_map(partial(_count, metric), parts, workers)))[rows]


def _count(metric: Metric, items: list[tuple]) -> Array:
    lines, *references = zip(*items, strict=True)
    return np.array(copy(metric)._extract_corpus_statistics(lines, references), float)


def _score(metric: Metric, statistics: Array) -> float:
    return metric._compute_score_from_stats(statistics.sum(axis=0).tolist()).score


def _resample(metric: Metric, statistics: Array, samples: int, seed: int) -> Array:
    """The seed alone fixes the samples, so that they pair up between systems."""
    rng, size = np.random.default_rng(seed), len(statistics)
    return np.array([_score(metric, statistics[rng.choice(size, size)]) for _ in range(samples)])


def _p(difference: float, resampled: Array) -> float:
    """Two-sided: the resampled differences, centred, stand for those that chance gives."""
    extreme = np.abs(resampled - resampled.mean()) >= abs(difference)
    return float((extreme.sum() + 1) / (len(resampled) + 1))
