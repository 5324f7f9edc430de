"""Which PO and XLIFF files are read, and which way round, by the languages that they declare."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError
from .files import CorpusFile
from .languages import (
    KNOWN_LANGUAGES,
    best_match,
    is_compatible,
    language_of_code,
    normalised_code,
    wanted_languages,
)

Direction = Literal["forward", "reversed"]

_CODE = re.compile(r"[a-z]{2,3}(?:[-_@](?:[A-Za-z]{2}|\d{3}|[A-Z][a-z]{3}|latin))*")
# Catalogues say fr and fr_FR for the same thing. These languages' countries have other codes.
_HOME_REGIONS = {
    **{"ca": "es", "cs": "cz", "da": "dk", "el": "gr", "et": "ee", "eu": "es", "fa": "ir"},
    **{"ga": "ie", "gl": "es", "he": "il", "hi": "in", "ja": "jp", "ka": "ge", "kk": "kz"},
    **{"ko": "kr", "ms": "my", "nb": "no", "nn": "no", "sl": "si", "sq": "al", "sr": "rs"},
    **{"sv": "se", "uk": "ua", "vi": "vn"},
}
_GETTEXT_FOLDER = "LC_MESSAGES"  # it lies in a folder that is named for the language
MESSAGE_LANGUAGE = "en"  # in which gettext's messages are written, by convention


class Declared(NamedTuple):
    """The language codes that a bilingual file gives itself. One that it leaves out is ""."""

    source: str
    target: str


def direction_of(found: Declared, settings: CorpusFileSettings) -> Direction | None:
    """The way round in which a file has the wanted languages, or None if it has others."""
    forward = _agreement(found, settings.source_language, settings.target_language)
    backward = _agreement(found, settings.target_language, settings.source_language)
    if forward is None and backward is None:
        return None
    if forward is None or (backward is not None and backward > forward):
        return "reversed"
    return "forward"


def files_to_pass_over(
    declared: Mapping[CorpusFile, Declared], settings: CorpusFileSettings
) -> set[CorpusFile]:
    """The files that would do on their own, but lose to others in a corpus of many languages.

    Such a file names no language, or is in another variant than the wanted one, or is a
    catalogue for the language in which the messages already are.
    """
    found = {file: with_target_from_path(file, declared[file], settings) for file in declared}
    targets = {language_of_code(languages.target) for languages in found.values()} - {""}
    if len(targets) > 1 and not settings.target_language:
        raise DbicsError(
            f"the corpus has translations into {', '.join(sorted(targets))}; "
            "choose with --source-language and --target-language"
        )
    passed_over = set()
    if len(targets) > 1:
        passed_over = {file for file in found if not found[file].target and not file.is_named}

    forward = {}  # each file's target code
    backward = {}
    for file, languages in found.items():
        direction = direction_of(languages, settings)
        if languages.target and direction == "forward":
            forward[file] = languages.target
        elif languages.target and direction == "reversed":
            backward[file] = languages.target
    passed_over |= _in_other_variants(forward, settings.target_language, "--target-language")
    passed_over |= _in_other_variants(backward, settings.source_language, "--source-language")

    forward_catalogues = {file for file in forward if not found[file].source}
    backward_catalogues = {file for file in backward if not found[file].source}
    if forward_catalogues and backward_catalogues:
        passed_over |= _in_message_language(forward_catalogues, backward_catalogues, settings)
    return passed_over


def _agreement(found: Declared, source: str, target: str) -> int | None:
    """How well a file's languages agree with two wanted ones, or None if they contradict them.

    A side scores 1 if it is a variant of the wanted language, and 2 if it is just that.
    """
    score = 0
    for code, wanted in zip(found, (source, target), strict=True):
        if not code or not wanted:
            continue
        if not is_compatible(code, wanted):
            return None
        score += 2 if normalised_code(code) == normalised_code(wanted) else 1
    return score


def with_target_from_path(
    file: CorpusFile, declared: Declared, settings: CorpusFileSettings
) -> Declared:
    """A file's languages, where a path such as `fr.po` or `fr/app.po` gives a missing target.

    A file that the user named is never taken for one in an unwanted language by its path.
    """
    if declared.target:
        return declared
    path = PurePosixPath(str(file))
    wanted = wanted_languages(settings)
    known = wanted if file.is_named else wanted | KNOWN_LANGUAGES
    folder = path.parent.parent if path.parent.name == _GETTEXT_FOLDER else path.parent
    for name in [*reversed(path.stem.split(".")), folder.name]:
        is_source = declared.source and normalised_code(name) == normalised_code(declared.source)
        if _CODE.fullmatch(name) and language_of_code(name) in known and not is_source:
            return Declared(declared.source, name)
    return declared


def _in_other_variants(codes: Mapping[CorpusFile, str], wanted: str, flag: str) -> set[CorpusFile]:
    """The files that the user did not name, and whose variant of a language loses to another."""
    codes = {file: code for file, code in codes.items() if not file.is_named}
    if not codes or not wanted:
        return set()
    place = "the corpus has files in several variants"
    best = normalised_code(best_match(wanted, set(codes.values()), place, flag) or wanted)
    at_home = f"{best}-{_HOME_REGIONS.get(best, best)}"
    return {file for file in codes if normalised_code(codes[file]) not in (best, at_home)}


def _in_message_language(
    forward: set[CorpusFile], backward: set[CorpusFile], settings: CorpusFileSettings
) -> set[CorpusFile]:
    """Of the catalogues for the two wanted languages, those for the messages' own language."""
    if language_of_code(settings.source_language) == MESSAGE_LANGUAGE:
        return backward
    if language_of_code(settings.target_language) == MESSAGE_LANGUAGE:
        return forward
    raise DbicsError(
        f"the corpus has catalogues for both {settings.source_language} and "
        f"{settings.target_language}, so its messages may be in neither; if they are in one, "
        "give only the other's catalogues"
    )
