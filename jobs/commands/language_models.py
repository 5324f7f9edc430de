"""The commands that convert n-gram models to and from ARPA files, and measure them."""

import json
from typing import Annotated

import typer

from ... import training
from ...etl.runtime.command_line import (
    file_flag,
    folder_flag,
)


def import_arpa(
    arpa: Annotated[str, file_flag("A language model from KenLM or SRILM.")],
    out: Annotated[str, folder_flag("The model folder.")],
    keep_case: Annotated[bool, typer.Option("--keep-case", help="The model is cased.")] = False,
) -> None:
    """Turn an ARPA file into an lm model."""
    manifest = training.import_arpa(arpa=arpa, out=out, keep_case=keep_case)
    print(json.dumps(manifest.counts))


def export_arpa(
    model: Annotated[str, folder_flag("A counted model.")],
    out: Annotated[str, file_flag("The ARPA file.")],
    table: Annotated[str | None, typer.Option(help="One of several tables, by name.")] = None,
) -> None:
    """Write a counted model as an ARPA file."""
    training.export_arpa(model=model, out=out, table=table)


def perplexity(
    model: Annotated[str, folder_flag("An lm model.")],
    text: Annotated[str, file_flag("Tokenised text, a sentence a line.")],
) -> None:
    """Print a language model's perplexity on a text."""
    from ... import scoring

    print(json.dumps(scoring.perplexity(model=model, text=text)))
