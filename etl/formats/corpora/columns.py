"""The choice of a table's source and target columns, by the user's flags or by its header."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError, suggestion
from ..standing import STANDING_FIELDS, Standing, lowest_standing, standing_of_field
from .files import CorpusFile
from .found_pair import FoundPair
from .languages import (
    KNOWN_LANGUAGES,
    OtherLanguagesError,
    language_of_code,
    match_languages,
    wanted_languages,
)

TRANSLATION_COLUMN = "translation"  # Hugging Face's, which has a field for each language

_SOURCE_WORDS = {"source", "src", "original", "msgid", "input"}
_TARGET_WORDS = {"target", "tgt", "trg", "translation", "translated", "msgstr", "output"}
_FILLER_WORDS = {"", "text", "sentence", "segment", "string", "term"}  # as in `source_text`
_HEADER_WORDS = _SOURCE_WORDS | _TARGET_WORDS | _FILLER_WORDS
_SUBTAG = re.compile(r"[a-z]{2}|\d{3}|hans|hant|latn|cyrl|arab")  # a region or a script
_SHOWN_CHARACTERS = 30  # of a column's name in a message, since it may be a whole sentence


class Columns(NamedTuple):
    """Where a table has its pairs, by positions from 0."""

    source: int
    target: int
    marks: dict[int, str]  # those that give a standing, such as Weblate's `fuzzy`, with their names
    target_code: str = ""  # the language for which the target's is named, if it is

    @property
    def positions(self) -> list[int]:
        """The columns that are read, in the order in which `pair` takes their cells."""
        return [self.source, self.target, *self.marks]

    def pair(self, place: int, cells: Iterable[str]) -> FoundPair:
        """The pair in a row's cells at the `positions`."""
        source, target, *marks = cells
        standing = Standing.APPROVED
        if marks:
            standing = lowest_standing(map(standing_of_field, self.marks.values(), marks))
        return FoundPair(place, source, target, standing, self.target_code)


def is_header(row: Sequence[str], settings: CorpusFileSettings) -> bool:
    """Whether a table's first row names its columns: as the flags do, by role or by language."""
    for flag_value in (settings.source_column, settings.target_column):
        if flag_value and not flag_value.isdecimal():
            return True
    has_roles = _with_role(row, _SOURCE_WORDS) and _with_role(row, _TARGET_WORDS)
    return bool(has_roles) or len(_language_columns(row, settings)) > 1


def choose_columns(file: CorpusFile, names: Sequence[str], settings: CorpusFileSettings) -> Columns:
    """Where the pairs are among columns with these names.

    A flag settles a side. Failing that its language does, then a name such as `source`, and
    in a table of two columns their order. A table without a header has empty names.
    """
    source = _flagged_column(file, names, settings.source_column, "--source-column")
    target = _flagged_column(file, names, settings.target_column, "--target-column")
    if source is None or target is None:
        source, target = _fill_by_name(file, names, settings, source, target)
    if len(names) == 2:
        if source is None:
            source = 1 if target == 0 else 0
        if target is None:
            target = 1 - source
    if source is None or target is None or source == target:
        flags = "--source-column and --target-column"
        if len(_language_columns(names, settings)) > 1:
            flags += ", or with --source-language and --target-language"
        raise DbicsError(
            f"{file}: cannot tell the source and the target among {_described(names)}; "
            f"choose two with {flags}"
        )
    fields = {column: name.strip().lower() for column, name in enumerate(names)}
    marks = {
        column: field
        for column, field in fields.items()
        if field in STANDING_FIELDS and column not in (source, target)
    }
    codes = [code for code, named in _language_columns(names, settings).items() if target in named]
    return Columns(source, target, marks, *codes)


def _flagged_column(file: CorpusFile, names: Sequence[str], value: str, flag: str) -> int | None:
    """The position of the column that a flag gives by name or number, or None if it is unset."""
    if not value:
        return None
    if value.isdecimal() and 1 <= int(value) <= len(names):
        return int(value) - 1
    wanted = value.strip().casefold()
    named = [column for column, name in enumerate(names) if name.strip().casefold() == wanted]
    if len(named) == 1:
        return named[0]
    problem = "names several" if named else f"is none{suggestion(value, names)}"
    raise DbicsError(f"{file}: {flag} {value} {problem} of {_described(names)}")


def _fill_by_name(
    file: CorpusFile,
    names: Sequence[str],
    settings: CorpusFileSettings,
    source: int | None,
    target: int | None,
) -> tuple[int | None, int | None]:
    """The source and target columns, where one that is None is sought by language, then by role.

    A table that lacks a wanted language, and has another in its place, is refused.
    """
    columns = _language_columns(names, settings)
    source_code, target_code = match_languages(
        settings.source_language if source is None else "",
        settings.target_language if target is None else "",
        columns,
        str(file),
    )
    if source is None:
        named = columns[source_code] if source_code else _with_role(names, _SOURCE_WORDS)
        source = _only(named, besides=target)
    if target is None:
        named = columns[target_code] if target_code else _with_role(names, _TARGET_WORDS)
        target = _only(named, besides=source)

    lacks_source = source is None and settings.source_language and not source_code
    lacks_target = target is None and settings.target_language and not target_code
    has_others = any(set(positions) - {source, target} for positions in columns.values())
    if has_others and (lacks_source or lacks_target):
        advice = ", or two columns with --source-column and --target-column"
        raise OtherLanguagesError(str(file), settings, columns, advice)
    return source, target


def _language_columns(names: Sequence[str], settings: CorpusFileSettings) -> dict[str, list[int]]:
    """The positions of the columns named for each language, as `text_en` or `French` is."""
    wanted = wanted_languages(settings)
    columns: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        words = [word for word in _words(name) if word not in _HEADER_WORDS]
        if not words:
            continue
        language = language_of_code(words[0])
        is_word = words[0] == language and name.istitle()  # as "No" and "Hi" are
        if language not in wanted and (is_word or language not in KNOWN_LANGUAGES):
            continue
        if words[0] != language and words[1:2] == [language]:
            del words[0]  # "French (fr)" names its language twice
        if all(_SUBTAG.fullmatch(subtag) for subtag in words[1:]):
            columns.setdefault("-".join([language, *words[1:]]), []).append(column)
    return columns


def _with_role(names: Sequence[str], role_words: set[str]) -> list[int]:
    """The positions of the columns that are named for a role, as `src` or `Source text` is."""
    columns = []
    for column, name in enumerate(names):
        words = set(_words(name)) - _FILLER_WORDS
        if words and words <= role_words:
            columns.append(column)
    return columns


def _words(name: str) -> list[str]:
    """The words of a column's name, in lower case."""
    return re.split(r"[\s_()\[\]-]+", name.lower())


def _only(columns: list[int], besides: int | None) -> int | None:
    """The one column of a list that the other side has not taken, or None if there is not one."""
    free = [column for column in columns if column != besides]
    return free[0] if len(free) == 1 else None


def _described(names: Sequence[str]) -> str:
    """A table's columns, as a message lists them."""
    if not any(names):
        return f"its {len(names)} columns, which have no known header"
    return "its columns " + ", ".join(repr(name[:_SHOWN_CHARACTERS]) for name in names)
