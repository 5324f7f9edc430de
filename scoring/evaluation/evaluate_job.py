"""`evaluate`: sacrebleu's BLEU, TER and chrF, and a paired bootstrap."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...etl.runtime.files.paths import PathLike, as_paths
from ...schemas.errors import DbicsError, check_choice
from ...schemas.settings import AUTO_TOKENIZER, METRICS, TOKENIZER_OF_TEXT, TOKENIZERS
from .metrics import BOOTSTRAP_SAMPLES, BOOTSTRAP_SEED, Metric
from .references import read_parallel_lines, references_by_sentence, warn_of_blank_references
from .tokenisers import choose_tokeniser

_MAX_SAMPLES = 100_000


@dataclass(frozen=True)
class Score:
    """One system's score by one metric, with its interval and its significance."""

    value: float
    margin: float  # half the width of the 95% interval
    p: float | None  # of a difference from the baseline this large by chance; None for the baseline
    signature: str  # sacrebleu's record of the metric's settings

    def __str__(self) -> str:
        """The score as a table shows it: `31.20 ± 0.85 (p = 0.004)`."""
        text = f"{self.value:.2f} ± {self.margin:.2f}"
        if self.p:
            text += f" (p = {self.p:.3f})"
        return text


@dataclass(frozen=True)
class SystemScores:
    """The scores of one system's file of translations."""

    system: str  # the file's path
    scores: dict[str, Score]  # by metric


def evaluate(
    *,
    reference: PathLike | Iterable[PathLike],
    systems: PathLike | Iterable[PathLike],
    tokenize: str = AUTO_TOKENIZER,
    metric: str | Iterable[str] = METRICS,
    samples: int = BOOTSTRAP_SAMPLES,
    seed: int = BOOTSTRAP_SEED,
    cased: bool = False,
) -> list[SystemScores]:
    """Score each system's file, and test each against the first (Koehn 2004).

    Case and Moses's escapes are ignored, unless `cased`: then the text is scored as it is written,
    with sacrebleu's defaults.
    """
    reference_paths = as_paths(reference)
    system_paths = as_paths(systems)
    metric_names = [metric] if isinstance(metric, str) else list(metric)
    check_choice("tokeniser", tokenize, (AUTO_TOKENIZER, *TOKENIZERS))
    if not reference_paths or not system_paths:
        raise DbicsError("evaluation needs at least one reference and one system")
    if not 1 <= samples <= _MAX_SAMPLES or seed < 0:
        raise DbicsError(f"samples must be from 1 to {_MAX_SAMPLES}, and the seed at least 0")

    files = read_parallel_lines([*reference_paths, *system_paths], keep_escapes=cased)
    tokenize = choose_tokeniser(tokenize, files, for_tokens=TOKENIZER_OF_TEXT)
    references = files[: len(reference_paths)]
    by_sentence = references_by_sentence(references)
    warn_of_blank_references([number for number, lines in enumerate(by_sentence) if not any(lines)])
    translations = files[len(reference_paths) :]
    results = [SystemScores(str(path), {}) for path in system_paths]
    for name in metric_names:
        scorer = Metric(name, tokenize, references, cased)
        scores = _score_systems(scorer, translations, samples, seed)
        for result, score in zip(results, scores, strict=True):
            result.scores[name] = score
    return results


def _score_systems(
    metric: Metric, translations: Sequence[Sequence[str]], samples: int, seed: int
) -> list[Score]:
    """The score of each system's lines by one metric. The first system is the baseline."""
    estimates = [
        metric.estimate(statistics, samples, seed) for statistics in metric.statistics(translations)
    ]
    baseline = estimates[0]
    scores = []
    for estimate in estimates:
        p = None if estimate is baseline else estimate.p_against(baseline)
        scores.append(Score(estimate.value, estimate.margin, p, metric.signature))
    return scores


def format_scores(results: Sequence[SystemScores]) -> str:
    """The results as a plain table with a row for each system, and then the metrics' signatures."""
    baseline_scores = results[0].scores
    rows = [["System", *baseline_scores]]
    for result in results:
        rows.append([result.system, *map(str, result.scores.values())])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    lines = []
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(cells).rstrip())
    signatures = [f"{name}: {score.signature}" for name, score in baseline_scores.items()]
    return "\n".join([*lines, "", *signatures])
