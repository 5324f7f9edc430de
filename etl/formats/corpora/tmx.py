"""Reads pairs from a translation memory in TMX, of any version and any number of languages."""

import logging
from collections.abc import Iterator
from functools import partial

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError
from .copying import copy_units
from .files import CorpusFile
from .inline import InlineCodes, inline_text
from .languages import OtherLanguagesError, is_compatible, match_languages, normalised_code
from .omissions import NO_TRANSLATION, OTHER_LANGUAGE, CorpusEntry, Omissions
from .xml_stream import XML_LANG, Element, local_name, stream_elements

log = logging.getLogger(__name__)

_UNITS = ("tu",)
_ANY_SOURCE = "*all*"  # as a header's `srclang`

copy_tmx = partial(copy_units, _UNITS)


def read_tmx(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[CorpusEntry]:
    """The pair in each translation unit that has both languages."""
    languages = _UnitLanguages(file, settings)
    place = 0
    for element in stream_elements(file, settings.encoding, ["tmx"], ("header", *_UNITS)):
        if local_name(element) == "header":
            languages.declare_source(element.get("srclang", ""))
            continue
        place += 1
        segments = _segments(element)
        chosen = languages.choose(tuple(segments), element.sourceline)
        if chosen is None:
            omissions.count(OTHER_LANGUAGE if len(segments) > 1 else NO_TRANSLATION, place)
            continue
        source, target = chosen
        codes = InlineCodes()
        source_text = inline_text(segments[source], codes)
        target_text = inline_text(segments[target], codes)
        yield CorpusEntry(place, source_text, target_text)
    languages.check_choices()


def _segments(unit: Element) -> dict[str, Element]:
    """A unit's segments by language code. Of two in one language, the first counts."""
    segments: dict[str, Element] = {}
    for variant in unit.iterchildren("{*}tuv"):
        code = variant.get(XML_LANG) or variant.get("lang")  # TMX 1.1 has the latter
        for segment in variant.iterchildren("{*}seg"):
            segments.setdefault(code or "", segment)
    return segments


class _UnitLanguages:
    """Chooses the source and the target among the language codes of each unit of one file.

    A language that the user did not name is settled by the header, or by the first unit.
    """

    def __init__(self, file: CorpusFile, settings: CorpusFileSettings) -> None:
        self._file = file
        self._settings = settings
        self._source = settings.source_language
        self._target = settings.target_language
        self._choices: dict[tuple[str, ...], tuple[str, str] | None] = {}  # by a unit's codes

    def declare_source(self, code: str) -> None:
        """Take the header's source language, unless the user's flags say otherwise."""
        if not self._source and code != _ANY_SOURCE and not is_compatible(code, self._target):
            self._source = code

    def choose(self, codes: tuple[str, ...], line: int) -> tuple[str, str] | None:
        """The source's and the target's among a unit's codes, or None if it lacks either."""
        if codes not in self._choices:
            place = f"{self._file}:{line}"
            self._settle_unnamed(codes, place)
            source, target = match_languages(self._source, self._target, codes, place)
            self._choices[codes] = (source, target) if source and target else None
        return self._choices[codes]

    def check_choices(self) -> None:
        """Refuse a file whose units all lacked a language, and warn of one that mixed variants."""
        chosen = [choice for choice in self._choices.values() if choice]
        if self._choices and not chosen:
            found = [code for codes in self._choices for code in codes]
            raise OtherLanguagesError(str(self._file), self._settings, found)
        for side, codes in zip(("source", "target"), zip(*chosen, strict=True), strict=False):
            variants = {
                normalised_code(code): code for code in codes if "-" in normalised_code(code)
            }
            if len(variants) > 1:
                mixed = " and ".join(sorted(variants.values()))
                log.warning("%s mixes %s; --%s-language can choose one", self._file, mixed, side)

    def _settle_unnamed(self, codes: tuple[str, ...], place: str) -> None:
        """Give an unnamed side the one language that is left for it. Refuse a choice."""
        if len(codes) < 2 or (self._settings.source_language and self._settings.target_language):
            return
        source, target = match_languages(self._source, self._target, codes, place)
        others = [code for code in codes if code not in (source, target)]
        if not self._source and others:
            self._source = others.pop(0)
        if not self._target and others:
            self._target = others.pop(0)
        if others:
            raise DbicsError(
                f"{place}: there are more languages than two, with {', '.join(codes)} here; "
                "choose two with --source-language and --target-language"
            )
