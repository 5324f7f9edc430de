"""A learnt pair with its analysis, and the line of JSON that stores it."""

from __future__ import annotations

import json
import zlib
from collections.abc import Sequence
from dataclasses import astuple
from itertools import chain, islice
from typing import NamedTuple, TypedDict

from ...etl.formats.message_context import MessagePair
from ...etl.formats.plain_pairs import plain_pairs
from ...etl.writing.orthography.linked_pair import Choices
from ...etl.writing.segmentation.pairs import LinkedSentence
from ...etl.writing.segmentation.segmenter import Token, without_blanks
from ..system.linking import with_compound_links
from ..system.matching_sentences import match_sentences
from ..system.memory import remembered_parts
from ..system.system import System
from .texts import pair_fields

_CHECKSUM_KEY = ', "checksum": '  # the last field of a line, which covers all before it


class AnalysedSentence(TypedDict):
    """A sentence pair as models see it. Words have a space between, and links are Pharaoh's."""

    source: str
    target: str
    links: str


class Analysis(TypedDict):
    """What is worked out once when a pair is learnt, so that loading need not repeat it."""

    sentences: list[AnalysedSentence]
    parts: list[tuple[str, str]]  # the texts of its plain sentences, if they are not itself
    orthography: Choices  # the case and the spacing of what the system's corpus lacks


class LearntPair(NamedTuple):
    """A pair as it was given, with its analysis."""

    given: MessagePair
    analysis: Analysis
    line: str  # all of the above as it is stored


class PairAnalyser:
    """Analyses pairs for one system, and tells whether a stored analysis still holds."""

    def __init__(self, system: System) -> None:
        self._preprocessor = system.preprocessor
        self._linker = system.linker
        # The parser's model is named by its path, which changes when the system is moved.
        *settings, _parser_model = astuple(system.preprocessor.preprocessing)
        self._checksum_seed = zlib.crc32(" ".join(settings).encode())

    def analyse(self, pairs: Sequence[MessagePair]) -> list[LearntPair]:
        """Each pair with its analysis."""
        sentences_by_pair = [self._plain_sentences(pair) for pair in pairs]
        segmented = self._preprocessor.cut_pairs(list(chain.from_iterable(sentences_by_pair)))
        known_words = self._preprocessor.known_words or {}
        all_linked = (
            with_compound_links(each, known_words) for each in self._linker.link(segmented)
        )

        learnt = []
        for pair, sentences in zip(pairs, sentences_by_pair, strict=True):
            linked = list(islice(all_linked, len(sentences)))
            analysis = Analysis(
                sentences=[as_analysed(sentence) for sentence in linked],
                parts=list(remembered_parts(pair.source, sentences)),
                orthography=self._preprocessor.new_orthography(linked),
            )
            fields = pair_fields(pair) | {"analysis": analysis}
            body = json.dumps(fields, ensure_ascii=False).removesuffix("}")
            learnt.append(LearntPair(pair, analysis, self._with_checksum(body)))
        return learnt

    def is_current(self, line: str) -> bool:
        """Whether a line is as `analyse` wrote it, for a system that cuts text as this one does."""
        body, _, _ = line.rpartition(_CHECKSUM_KEY)
        return line == self._with_checksum(body)

    def _plain_sentences(self, pair: MessagePair) -> list[tuple[str, str]]:
        """The sentences from which models learn a pair."""
        plain = plain_pairs(pair, self._preprocessor.target_language)
        return [each for texts in plain for each in match_sentences(self._preprocessor, texts)]

    def _with_checksum(self, body: str) -> str:
        """A line, given all of it up to the checksum."""
        checksum = zlib.crc32(body.encode(), self._checksum_seed)
        return f"{body}{_CHECKSUM_KEY}{checksum}}}"


def as_analysed(sentence: LinkedSentence) -> AnalysedSentence:
    """A linked sentence pair in the form that is stored."""
    return AnalysedSentence(
        source=_joined_words(sentence.source),
        target=_joined_words(sentence.target),
        links=" ".join(f"{i}-{j}" for i, j in sentence.links),
    )


def _joined_words(tokens: list[Token]) -> str:
    """The words of some tokens, with a space between and none inside."""
    return " ".join([without_blanks(token.word) for token in tokens])
