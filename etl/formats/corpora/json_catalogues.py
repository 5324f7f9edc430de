"""Reads pairs from two JSON catalogues, one for each language, whose keys join them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError
from ..encodings import encoding_fault
from ..json_messages import (
    Key,
    context_of,
    messages_of,
    read_catalogue,
    value_at,
    with_plural_forms,
)
from ..json_syntax import JsonValue
from ..plural_counts import source_of_form
from ..review_files import STANDING_OF_STATUS, KeyedLines, read_review_lines
from .catalogue_names import catalogue_name
from .copying import ChosenRecords
from .files import CorpusFile, format_suffix
from .found_pair import FoundPair
from .language_names import named_languages
from .languages import language_of_code, match_languages, wanted_languages
from .omissions import NO_TRANSLATION, OBSOLETE, Omissions

SUFFIXES = [".json", ".arb"]


def is_catalogue(file: CorpusFile) -> bool:
    """Whether a file is named as a JSON catalogue."""
    return format_suffix(file.name) in SUFFIXES


def with_catalogues_paired(
    files: Sequence[CorpusFile], settings: CorpusFileSettings
) -> list[CorpusFile]:
    """Some files, among which each pair of catalogues is one: the target's, with its source.

    Two are a pair if their paths differ only in the languages' codes. Any other JSON is passed
    over, or refused if the user named it.
    """
    versions = defaultdict[tuple[str, str], dict[str, CorpusFile]](dict)  # of one path, by code
    for file in files:
        if is_catalogue(file) and not file.member:
            for before, code, after in named_languages(str(file), wanted_languages(settings)):
                versions[before, after][code] = file
    sources = {}
    for (before, after), by_code in versions.items():
        languages = settings.source_language, settings.target_language
        source, target = match_languages(*languages, by_code, f"{before}*{after}")
        if source and target:
            sources[by_code[target]] = by_code[source]

    paired = []
    for file in files:
        if file in sources:
            paired.append(replace(file, source_catalogue=sources[file].path))
        elif not is_catalogue(file):
            paired.append(file)
        elif file.is_named and file not in sources.values():
            raise _unpaired(file)
    if not paired:
        raise _unpaired(files[0])
    return paired


def read_catalogues(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[FoundPair]:
    """A pair for each key that both catalogues have, with the standing of its review file."""
    assert file.source_catalogue, "catalogues are paired before they are read"
    source = _read(CorpusFile(file.source_catalogue), settings.encoding)
    target = _read(file, settings.encoding)
    language = language_of_code(settings.target_language)
    catalogue = catalogue_name(str(file.source_catalogue), [settings.source_language, language])
    messages = messages_of(with_plural_forms(source, language))
    review_lines = KeyedLines(read_review_lines(file.path))
    places = _places(target)
    for key, (place, value) in places.items():
        if key not in messages:
            omissions.count(OBSOLETE, place)
        elif not _is_in_step(source, target, key):
            omissions.count(NO_TRANSLATION, place)
        else:
            status = review_lines.line_for(key, messages[key].text, value.text).status
            context = context_of(source, key, catalogue, language)._replace(singular="")
            text = (value_at(source, key) or messages[key]).text
            if context.plural:
                text = source_of_form(text, context.plural, value.text)
            yield FoundPair(place, text, value.text, STANDING_OF_STATUS[status], context=context)
    end = max((place for place, _ in places.values()), default=0)
    for place, _ in enumerate(messages.keys() - places.keys(), end + 1):
        omissions.count(NO_TRANSLATION, place)


def copy_catalogue(file: CorpusFile, codec: str, records: ChosenRecords, out: IO[bytes]) -> None:
    """Write a catalogue of translations again, in which those that are not chosen are empty."""
    with file.open_text(codec) as (stream, encoding):
        text = stream.read()
    chosen = set(records.places[records.is_chosen].tolist())
    parts = []
    position = 0
    for place, value in _places(read_catalogue(str(file), text)).values():
        if place not in chosen:
            parts += [text[position : value.start], '""']
            position = value.end
    out.write(encoding.byte_order_mark + "".join([*parts, text[position:]]).encode(encoding.codec))


def _places(root: JsonValue) -> dict[Key, tuple[int, JsonValue]]:
    """Each message after its line, or after its number from 1 if any two share a line."""
    messages = messages_of(root)
    places = [message.line for message in messages.values()]
    if len(set(places)) < len(places):
        places = list(range(1, len(places) + 1))
    return dict(zip(messages, zip(places, messages.values(), strict=True), strict=True))


def _read(file: CorpusFile, encoding: str) -> JsonValue:
    """A catalogue's outermost value."""
    with file.open_text(encoding) as (stream, _):
        text = stream.read()
    if fault := encoding_fault(str(file), 1, text):
        raise fault
    return read_catalogue(str(file), text)


def _is_in_step(source: JsonValue, target: JsonValue, key: Key) -> bool:
    """Whether each array in which a key goes by position is as long in both catalogues."""
    for name in key[:-1]:
        if not _has_same_positions(source, target):
            return False
        source, target = source.members[name], target.members[name]
    return _has_same_positions(source, target)


def _has_same_positions(source: JsonValue, target: JsonValue) -> bool:
    """Whether two values are anything but arrays of different lengths without ids."""
    by_position = source.kind == "array" and "0" in source.members
    return not by_position or len(source.members) == len(target.members)


def _unpaired(file: CorpusFile) -> DbicsError:
    """The error for a catalogue whose other language was not found."""
    return DbicsError(
        f"{file}: a JSON catalogue holds one language. Give one for --source-language and one for "
        "--target-language, named as en.json and fr.json are, or give them as --source and --target"
    )
