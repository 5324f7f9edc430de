"""Translates a JSON catalogue, or fills what its translation lacks."""

from ...etl.formats.corpora.languages import language_of_code
from ...etl.formats.json_messages import (
    ARB_LOCALE,
    Key,
    messages_of,
    read_catalogue,
    value_at,
    with_plural_forms,
)
from ...etl.formats.json_syntax import JsonValue
from ...etl.formats.review_files import MACHINE_MADE, KeyedLines, ReviewLine
from ...schemas.errors import InputError
from .app_messages import translate_app_message
from .document import Document, Languages, Translated
from .icu_messages import IcuSyntaxError
from .json_editing import JsonEditor
from .segments import TranslateSegment, TranslateSegments, with_segments_together


def update_json(
    source: Document, earlier: Translated | None, languages: Languages, translate: TranslateSegments
) -> Translated:
    """A catalogue's translation, which is the `earlier` one with its gaps filled if there is one.

    A gap is a string that is missing or empty, or that a machine made from another source.
    """
    source_root = _read(source, "source", languages.source)
    language = language_of_code(languages.target)
    model = with_plural_forms(source_root, language)
    messages = {key: value for key, value in messages_of(model).items() if value.text.strip()}
    document = earlier.document if earlier else source
    root = _read(document, "target", languages.target) if earlier else source_root
    kept = _kept_lines(earlier, root, messages) if earlier else {}
    gaps = {key: message for key, message in messages.items() if key not in kept}

    def translate_gaps(translate_segment: TranslateSegment) -> dict[Key, str]:
        """The string for each gap."""
        return {
            key: _translate(source, message, language, translate_segment)
            for key, message in gaps.items()
        }

    strings = with_segments_together(translate_gaps, translate)
    filled = {key: ReviewLine(MACHINE_MADE, key, gaps[key].text, strings[key]) for key in gaps}
    lines = dict.fromkeys(messages) | kept | filled  # in the source's order
    changed = {key: text for key, text in strings.items() if text != _text_at(root, key)}
    if model.text_of(ARB_LOCALE) and not (earlier and root.text_of(ARB_LOCALE)):
        changed[(ARB_LOCALE,)] = languages.target.replace("-", "_")
    text = JsonEditor(document, changed).edited(root, model)
    return Translated(document._replace(text=text), list(filter(None, lines.values())))


def _read(document: Document, side: str, language: str) -> JsonValue:
    """A catalogue's outermost value. If it names its language, that must be the system's."""
    root = read_catalogue(document.name, document.text)
    if declared := root.text_of(ARB_LOCALE):
        document.check_language(root.members[ARB_LOCALE].line, side, declared, language)
    return root


def _kept_lines(
    earlier: Translated, root: JsonValue, messages: dict[Key, JsonValue]
) -> dict[Key, ReviewLine]:
    """The review file's line for each string that stays, if only because the source dropped it."""
    earlier_lines = KeyedLines(earlier.lines)
    kept = {
        line.key: line
        for line in earlier.lines
        if line.key not in messages and _text_at(root, line.key) == line.target
    }
    for key, message in messages.items():
        value = value_at(root, key)
        if value and value.kind not in ("string", "null"):
            raise earlier.document.merge_refusal(value.line, "the source has a string here")
        if target := _text_at(root, key):
            line = earlier_lines.line_for(key, message.text, target)
            if line.source == message.text:
                kept[key] = line
    return kept


def _text_at(root: JsonValue, key: Key) -> str:
    """The string under a key, or else ""."""
    value = value_at(root, key)
    return value.text if value and value.kind == "string" else ""


def _translate(
    source: Document, message: JsonValue, language: str, translate: TranslateSegment
) -> str:
    """The translation of one of a source's messages."""
    try:
        return translate_app_message(message.text, language, translate)
    except IcuSyntaxError as error:
        raise InputError(source.name, message.line, "malformed ICU message", str(error)) from None
