"""The `dbics` command."""

from collections.abc import Sequence
from typing import Annotated

import typer

from ..etl.runtime.command_line import new_app, run_app
from ..training import train_command
from .commands import (
    corpus_preparation,
    decoding,
    evaluation,
    experiments,
    filtering,
    language_models,
    launch_scripts,
    learning,
    nbest_lists,
    phrase_tables,
    serving,
    translation,
)

# In the order in which the help lists them.
_COMMANDS = (
    translation.build,
    translation.translate,
    learning.learn,
    serving.serve,
    filtering.score,
    filtering.filter,
    experiments.demo,
    experiments.experiment,
    corpus_preparation.parse,
    corpus_preparation.tokenize,
    corpus_preparation.align,
    corpus_preparation.units,
    corpus_preparation.extract,
    train_command.train,
    language_models.import_arpa,
    language_models.export_arpa,
    language_models.perplexity,
    phrase_tables.phrases,
    phrase_tables.import_phrases,
    phrase_tables.export_phrases,
    decoding.decode,
    nbest_lists.rescore,
    decoding.tune,
    nbest_lists.rerank,
    evaluation.evaluate,
    evaluation.explain,
    launch_scripts.script,
)

app = new_app()
for command in _COMMANDS:
    app.command()(command)


def _show_version(requested: bool) -> None:
    """Print the installed version and exit, if `--version` was given."""
    if requested:
        from importlib.metadata import version

        print("dbics", version("dbics"))
        raise typer.Exit


@app.callback(help="Better machine translation from the source sentence's dependency tree.")
def _global_flags(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True)] = False,
) -> None:
    """Declare the flags that come before a command's name."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run `dbics` on these arguments, or on those of the process, and exit."""
    run_app(app, arguments, program="dbics")
