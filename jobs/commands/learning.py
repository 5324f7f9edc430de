"""The command that teaches a built system more pairs."""

from typing import Annotated, Any

import typer

from ...etl.runtime.command_line import with_settings
from ...schemas.corpus_settings import CorpusFileSettings
from .shared_flags import CorpusArgument, SourceSideFlag, SystemFlag, TargetSideFlag


@with_settings(CorpusFileSettings)
def learn(
    system: SystemFlag,
    corpus: CorpusArgument = None,
    source: SourceSideFlag = None,
    target: TargetSideFlag = None,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="Remove these pairs from the learnt ones.")
    ] = False,
    withdraw_all: Annotated[
        bool, typer.Option("--withdraw-all", help="Remove every learnt pair.")
    ] = False,
    **settings: Any,
) -> None:
    """Add pairs to a system, in place. They count at once, and the newest translation wins."""
    from ...scoring.learning import learn_job

    counts = learn_job.learn(
        corpus or (),
        system=system,
        source=source,
        target=target,
        withdraw=withdraw,
        withdraw_all=withdraw_all,
        **settings,
    )
    if withdraw_all:
        print(f"Pairs withdrawn: {counts['withdrawn']:,}.")
    elif withdraw:
        print(f"Pairs read: {counts['pairs']:,}. Withdrawn: {counts['withdrawn']:,}.")
    else:
        print(f"Pairs learnt: {counts['pairs']:,}. Learnt in all: {counts['stored']:,}.")
    for reason, count in counts.get("left_out", {}).items():
        print(f"Left out ({reason}): {count:,}.")
