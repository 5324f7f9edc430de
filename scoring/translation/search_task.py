"""Sentences that are ready for the search, one by one and as a batch."""

from typing import NamedTuple

from ...schemas.sentences import Trees
from ..decoding.decoder import Guide
from ..decoding.extra_options import ExtraOption
from ..glossaries.forms import CutTerm
from .source import SourceSentence


class PreparedSentence(NamedTuple):
    """A sentence as it was given, as the decoder reads it, and with its glossary terms."""

    number: int  # its place among the sentences of one call
    line: str
    source: SourceSentence
    terms: list[CutTerm]


class SearchTask(NamedTuple):
    """One batch of the decoder, with what steers its search."""

    sentences: list[PreparedSentence]
    trees: Trees
    forced_options: list[ExtraOption]  # the forms of the sentences' terms
    guide: Guide  # towards their near matches in the memory
