"""The commands that find a corpus's bad pairs."""

import sys
from typing import Annotated, Any

from ...etl.runtime.command_line import RunnerFlag, file_flag, runner_named, with_settings
from ...schemas.corpus_settings import CorpusFileSettings, FilterSettings
from .shared_flags import CorpusArgument, SourceSideFlag, SystemFlag, TargetSideFlag


@with_settings(CorpusFileSettings)
def score(
    system: SystemFlag,
    out: Annotated[str, file_flag("A line for each pair: its score, a tab, and any reason.")],
    corpus: CorpusArgument = None,
    source: SourceSideFlag = None,
    target: TargetSideFlag = None,
    runner: RunnerFlag = "local",
    **settings: Any,
) -> None:
    """Score each pair from 0 to 1, as a translation, and say what is wrong with a low one."""
    from ...scoring.filtering import score_job

    counts = score_job.score(
        corpus or (),
        system=system,
        out=out,
        source=source,
        target=target,
        runner=runner_named(runner),
        **settings,
    )
    _print_summary(f"Pairs scored: {counts['pairs']:,}. Low:", counts["low"], [out])


@with_settings(FilterSettings)
def filter(
    out: Annotated[
        str, file_flag("The good pairs: a file, a folder for several, or two sides' names' start.")
    ],
    corpus: CorpusArgument = None,
    rejected: Annotated[str | None, file_flag("The other pairs, in the same way.")] = None,
    scores: Annotated[str | None, file_flag("Each pair's score and reason, a line each.")] = None,
    source: SourceSideFlag = None,
    target: TargetSideFlag = None,
    runner: RunnerFlag = "local",
    **settings: Any,
) -> None:
    """Write a corpus without its bad pairs, in its own format. It learns from the corpus itself."""
    from ...scoring.filtering import filter_job

    counts = filter_job.filter_corpus(
        corpus or (),
        out=out,
        rejected=rejected,
        scores=scores,
        source=source,
        target=target,
        runner=runner_named(runner),
        **settings,
    )
    opening = f"Records kept: {counts['kept']:,}. Rejected:"
    _print_summary(opening, counts["rejected"], [out, rejected, scores])


def _print_summary(opening: str, reasons: dict[str, int], outputs: list[str | None]) -> None:
    """Print a total and its reasons. They go to standard error if an output is standard output."""
    stream = sys.stderr if "-" in outputs else sys.stdout
    print(f"{opening} {sum(reasons.values()):,}.", file=stream)
    for reason, count in reasons.items():
        print(f"  {reason}: {count:,}", file=stream)
