"""A learnt pair with its analysis, and the line of JSON that stores it."""

from __future__ import annotations

import json
import zlib
from collections.abc import Sequence
from dataclasses import astuple
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypedDict

from ...etl.writing.orthography.linked_pair import Choices, LinkedPair
from ...etl.writing.orthography.orthography import Orthography, observe_orthography
from ...etl.writing.segmentation.segmenter import Token, without_blanks
from ...etl.writing.segmentation.sentences import split_pair
from ...schemas.manifest import GIVEN, UNICODE
from ..system.linking import LinkedSentence, PairLinker
from ..system.memory import remembered_parts
from ..system.system_files import SystemFiles

_CHECKSUM_KEY = ', "checksum": '  # the last field of a line, which covers all before it


class AnalysedSentence(TypedDict):
    """A sentence pair as models see it. Words have a space between, and links are Pharaoh's."""

    source: str
    target: str
    links: str


class Analysis(TypedDict):
    """What is worked out once when a pair is learnt, so that loading need not repeat it."""

    sentences: list[AnalysedSentence]
    parts: list[tuple[str, str]]  # the texts of its sentences, if it has several
    orthography: Choices  # the case and the spacing of what the system's corpus lacks


class LearntPair(NamedTuple):
    """A source text and its translation, as they were given."""

    source: str
    target: str
    analysis: Analysis
    line: str  # all of the above as it is stored


class PairAnalyser:
    """Analyses pairs for one system, and tells whether a stored analysis still holds."""

    def __init__(self, files: SystemFiles) -> None:
        self.linker = PairLinker(files)
        self._tables = files.tables
        self._preprocessing = self.linker.preprocessing
        # The parser's model is named by its path, which changes when the system is moved.
        *settings, _parser_model = astuple(self._preprocessing)
        self._checksum_seed = zlib.crc32(" ".join(settings).encode())

    def analyse(self, pairs: Sequence[tuple[str, str]]) -> list[LearntPair]:
        """Each source and target with its analysis."""
        sentences_by_pair = [self._split(source, target) for source, target in pairs]
        sources = [source for sentences in sentences_by_pair for source, _ in sentences]
        targets = [target for sentences in sentences_by_pair for _, target in sentences]
        all_linked = iter(self.linker.link(sources, targets))

        learnt = []
        for (source, target), sentences in zip(pairs, sentences_by_pair, strict=True):
            linked = list(islice(all_linked, len(sentences)))
            analysis = Analysis(
                sentences=[as_analysed(sentence) for sentence in linked],
                parts=list(remembered_parts(sentences)),
                orthography=self._new_orthography(linked),
            )
            fields = {"source": source, "target": target, "analysis": analysis}
            body = json.dumps(fields, ensure_ascii=False).removesuffix("}")
            learnt.append(LearntPair(source, target, analysis, self._with_checksum(body)))
        return learnt

    def is_current(self, line: str) -> bool:
        """Whether a line is as `analyse` wrote it, for a system that cuts text as this one does."""
        body, _, _ = line.rpartition(_CHECKSUM_KEY)
        return line == self._with_checksum(body)

    def _with_checksum(self, body: str) -> str:
        """A line, given all of it up to the checksum."""
        checksum = zlib.crc32(body.encode(), self._checksum_seed)
        return f"{body}{_CHECKSUM_KEY}{checksum}}}"

    def _split(self, source: str, target: str) -> list[tuple[str, str]]:
        """A pair's sentences. Text that came in tokens is taken to be one."""
        if self._preprocessing.source_segmenter == GIVEN:
            return [(source, target)]
        languages = self._preprocessing.source_language, self._preprocessing.target_language
        return split_pair(source, target, *languages)

    def _new_orthography(self, sentences: list[LinkedSentence]) -> Choices:
        """How these sentences are written, in the contexts that the system's corpus never had."""
        if self._preprocessing.target_segmenter != UNICODE:
            return {}
        choices = {}
        for source, target, links in sentences:
            pair = LinkedPair.from_links(source, [token.word for token in target], links)
            for context, choice in observe_orthography(pair, target):
                if context not in self._built_choices:
                    choices[context] = choice
        return choices

    @cached_property
    def _built_choices(self) -> Choices:
        """The orthography of the system's corpus."""
        return Orthography.load(self._tables, self._preprocessing.target_language).choices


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
