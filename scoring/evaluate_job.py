"""`evaluate`: sacrebleu's BLEU, TER and chrF without regard to case, and a paired bootstrap."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..etl.runtime.files.paths import PathLike, as_paths
from ..schemas.errors import DbicsError, check_choice
from ..schemas.settings import METRICS, TOKENIZERS
from .metrics import SAMPLES, SEED, Metric
from .references import read_parallel_lines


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
    metric: str | Iterable[str] = METRICS,
    samples: int = SAMPLES,
    seed: int = SEED,
) -> list[SystemScores]:
    """Score each system's file, and test each against the first (Koehn 2004)."""
    references, outputs = as_paths(reference), as_paths(systems)
    check_choice("tokeniser", tokenize, TOKENIZERS)
    if not references or not outputs:
        raise DbicsError("evaluation needs at least one reference and one system")
    if not 1 <= samples <= 100_000 or seed < 0:
        raise DbicsError("samples must be from 1 to 100000, and the seed at least 0")
    files = read_parallel_lines([*references, *outputs])
    results = [SystemScores(str(path), {}) for path in outputs]
    for name in [metric] if isinstance(metric, str) else metric:
        scorer = Metric(name, tokenize, files[: len(references)])
        counted = scorer.statistics(files[len(references) :])
        estimates = [scorer.estimate(statistics, samples, seed) for statistics in counted]
        for at, (result, found) in enumerate(zip(results, estimates, strict=True)):
            p = found.p_against(estimates[0]) if at else None
            result.scores[name] = Score(found.value, found.margin, p, scorer.signature)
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
