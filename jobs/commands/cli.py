"""The `dbics` command."""

import sys
from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ...etl.runtime.command_line import add_command, new_app, run_app
from ...training import train_command
from . import (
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

_MAX_SUMMARY_LENGTH = 120
# The help lists the commands under these headings, in this order.
_COMMANDS: dict[str, list[Any]] = {
    "Translate with your own memory": [
        translation.build,
        translation.translate,
        learning.learn,
        serving.serve,
    ],
    "Improve another engine's output": [nbest_lists.rerank, nbest_lists.rescore, decoding.tune],
    "Find bad pairs": [filtering.filter, filtering.score],
    "Compare systems": [
        experiments.demo,
        experiments.experiment,
        evaluation.evaluate,
        evaluation.explain,
    ],
    "Run one step of a build": [
        corpus_preparation.parse,
        corpus_preparation.tokenize,
        corpus_preparation.align,
        corpus_preparation.extract,
        train_command.train,
        phrase_tables.phrases,
        decoding.decode,
        corpus_preparation.units,
        language_models.perplexity,
    ],
    "Work with Moses, KenLM, Spark and DeepSpeed": [
        language_models.import_arpa,
        language_models.export_arpa,
        phrase_tables.import_phrases,
        phrase_tables.export_phrases,
        launch_scripts.script,
    ],
}


class _GroupedCommands(TyperGroup):
    """The commands, which the help lists by what a user wants to do."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Write a section for each heading, with a line for each of its commands."""
        name_width = max(map(len, self.commands))
        for heading, commands in _COMMANDS.items():
            rows = []
            for command in commands:
                name = command.__name__.replace("_", "-")
                summary = self.commands[name].get_short_help_str(_MAX_SUMMARY_LENGTH)
                rows.append((name.ljust(name_width), summary))
            with formatter.section(heading):
                formatter.write_dl(rows)


app = new_app()
for command in chain.from_iterable(_COMMANDS.values()):
    add_command(app, command)


def _show_version(requested: bool) -> None:
    """Print the installed version and exit, if `--version` was given."""
    if requested:
        from importlib.metadata import version

        print("dbics", version("dbics"))
        raise typer.Exit


@app.callback(
    cls=_GroupedCommands, help="Machine translation that learns from your own parallel text."
)
def _global_flags(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True)] = False,
) -> None:
    """Declare the flags that come before a command's name."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run `dbics` on these arguments, or on those of the process, and exit."""
    run_app(app, arguments, program="dbics")


def main_on_spark(command: str) -> None:
    """Run a command on the process's arguments, by default with Spark as its runner, and exit."""
    run_app(app, [command, *sys.argv[1:]], program="dbics", defaults={command: {"runner": "spark"}})
