"""`explain`: why a model prefers one of a user's translations of a sentence."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from upath import UPath

from ...etl.formats.lines.blocks import read_lines
from ...etl.runtime.files.output_names import check_output_name
from ...etl.runtime.files.overwriting import takes_overwrite
from ...etl.runtime.files.paths import PathLike, as_path, given_paths
from ...etl.runtime.files.replacing import check_output
from ...etl.writing.preprocessing import with_recorded_defaults
from ...etl.writing.tokeniser import Tokeniser
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_TOKENS
from ...schemas.manifest import NO_PARSER
from ...schemas.sentences import Trees
from ...schemas.settings import ParseSettings
from ..explaining.units import Explanation, explain_sentence
from ..reports.pages import write_page
from ..scorers import Scorers, check_encodable

_MAX_CANDIDATES = 50  # each is scored once more for every source word


@takes_overwrite
def explain(
    *,
    model: PathLike,
    candidate: str | Iterable[str],
    trees: PathLike | None = None,
    source: PathLike | None = None,
    sentence: int = 0,
    text: str | None = None,
    out: PathLike | None = None,
    target_language: str | None = None,
    **settings: Any,
) -> Explanation:
    """Score each candidate's units, and write them as a page if `out` is given.

    The sentence is number `sentence`, from 0, of `trees` or `source`; or it is `text` itself.
    Other keywords are fields of `ParseSettings`. The languages and the parser are by default
    those that the model was trained with.
    """
    folder = as_path(model)
    files = given_paths(trees=trees, source=source)
    candidates = [candidate] if isinstance(candidate, str) else list(candidate)
    parsing = ParseSettings().with_overrides(settings)
    if bool(files) == bool(text):
        raise DbicsError("give the sentence as --text, or in the file --trees or --source")
    if trees and parsing.raw:
        raise DbicsError("--raw is for --source without --trees")
    if not 1 <= len(candidates) <= _MAX_CANDIDATES or not all(map(str.strip, candidates)):
        raise DbicsError(f"give from 1 to {_MAX_CANDIDATES} candidates, none of them empty")
    if out:
        check_output_name(as_path(out), ".html", ".htm")
        check_output(as_path(out), [*files.values(), folder])

    scorers = Scorers.load(folder, target_language)
    if trees:
        tree = _read_tree(files["trees"], files.get("source"), sentence, scorers)
    else:
        lines = [text] if text else list(read_lines(files["source"]))
        _check_sentence_number(sentence, len(lines))
        tree = _parse_line(lines[sentence], _choose_tokeniser(scorers, settings))

    hypotheses = scorers.make_hypotheses(tree, [0] * len(candidates), candidates)
    explanation = explain_sentence(hypotheses, np.arange(len(candidates)), scorers.features[0])
    if out:
        write_page(as_path(out), "explanation.html", explanation=explanation, model=folder.name)
    return explanation


def _check_sentence_number(sentence: int, count: int) -> None:
    """Refuse the number of a sentence that is not among so many."""
    if not 0 <= sentence < count:
        raise DbicsError(f"there is no sentence {sentence}: there are {count}, counted from 0")


def _read_tree(trees: UPath, source: UPath | None, sentence: int, scorers: Scorers) -> Trees:
    """One sentence's tree from a file, which is checked against the source text if there is any."""
    sources = scorers.read_sources(trees, source)
    _check_sentence_number(sentence, sources.count)
    return sources.trees(np.array([sentence]))


def _parse_line(line: str, tokeniser: Tokeniser) -> Trees:
    """The tree of one sentence of text, in which a line break counts as a space."""
    check_encodable(line, "--text", 1)
    tree = tokeniser.parse([line.replace("\n", " ").replace("\r", " ")])
    if tree.heads.lengths[0] > MAX_TOKENS:
        raise DbicsError(f"sentence too long: over {MAX_TOKENS} tokens")
    return tree


def _choose_tokeniser(scorers: Scorers, user_settings: dict[str, Any]) -> Tokeniser:
    """The tokeniser of a sentence that a model is to explain: the user's, or else the model's.

    A model that reads no trees gets no parser, unless the user's settings ask for one: by naming
    a language or a parser, or by giving raw text to be cut.
    """
    parsing = with_recorded_defaults(ParseSettings(), scorers.folders[0], user_settings)
    if not scorers.needs_trees and not any(user_settings.values()):
        parsing = parsing.with_overrides({"parser": NO_PARSER})

    if parsing.parser == NO_PARSER:
        scorers.check_needs_no_trees("give --trees, or name a --parser")
    elif not parsing.language:
        scorers.check_needs_no_trees("give --language to parse the text, or give --trees")
    return Tokeniser(parsing)
