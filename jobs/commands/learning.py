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
        bool, typer.Option("--withdraw", help="Take these learnt pairs out of use.")
    ] = False,
    withdraw_all: Annotated[
        bool, typer.Option("--withdraw-all", help="Take every learnt pair out of use.")
    ] = False,
    restore: Annotated[
        bool,
        typer.Option("--restore", help="Undo the last withdrawal, or that of these pairs."),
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
        restore=restore,
        **settings,
    )
    change = "restored" if restore else "withdrawn"
    if "stored" in counts:
        print(f"Pairs learnt: {counts['pairs']:,}. Learnt in all: {counts['stored']:,}.")
    elif "pairs" in counts:
        print(f"Pairs read: {counts['pairs']:,}. {change.capitalize()}: {counts[change]:,}.")
    else:
        print(f"Pairs {change}: {counts[change]:,}.")
    for reason, count in counts.get("left_out", {}).items():
        print(f"Left out ({reason}): {count:,}.")
