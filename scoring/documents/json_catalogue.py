"""Translates a JSON catalogue, or fills what its translation lacks."""

from ...etl.formats.corpora.catalogue_names import catalogue_name
from ...etl.formats.corpora.languages import language_of_code
from ...etl.formats.icu_syntax import IcuSyntaxError, has_choice, read_icu_message
from ...etl.formats.json_messages import (
    ARB_LOCALE,
    Key,
    context_of,
    messages_of,
    read_catalogue,
    value_at,
    with_plural_forms,
)
from ...etl.formats.json_syntax import JsonValue
from ...etl.formats.review_files import MACHINE_MADE, UNTRANSLATED, KeyedLines, ReviewLine
from ...schemas.errors import InputError
from .app_messages import translate_app_message
from .document import Document, Languages, Translated
from .json_editing import JsonEditor
from .segments import (
    LookUpSegment,
    Segment,
    TranslateSegments,
    UnitTranslator,
    with_segments_together,
)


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
    catalogue = catalogue_name(source.name, languages)
    gaps = {
        key: Segment(_checked(source, message), context_of(source_root, key, catalogue, language))
        for key, message in messages.items()
        if key not in kept
    }

    def translate_gaps(look_up: LookUpSegment) -> dict[Key, ReviewLine]:
        """The review file's line for each gap, which has its string."""
        return {key: _translate(key, gap, UnitTranslator(look_up)) for key, gap in gaps.items()}

    filled = with_segments_together(translate_gaps, translate)
    lines = dict.fromkeys(messages) | kept | filled  # in the source's order
    changed = {key: line.target for key, line in filled.items() if not _holds(root, line)}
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
        if line.key not in messages and line.target and _holds(root, line)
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


def _holds(root: JsonValue, line: ReviewLine) -> bool:
    """Whether a catalogue has a line's string already."""
    value = value_at(root, line.key)
    return value is not None and value.kind == "string" and value.text == line.target


def _checked(source: Document, message: JsonValue) -> str:
    """The text of one of a source's messages. A malformed ICU message is refused."""
    try:
        if has_choice(message.text):
            read_icu_message(message.text)
    except IcuSyntaxError as error:
        raise InputError(source.name, message.line, "malformed ICU message", str(error)) from None
    return message.text


def _translate(key: Key, message: Segment, unit: UnitTranslator) -> ReviewLine:
    """The line for a message's translation, which is empty if it could not be translated."""
    translation = translate_app_message(message, unit)
    if translation is None:
        unit.give_up()
    if translation is None or unit.is_passed_through:
        return ReviewLine(UNTRANSLATED, key, message.text, "", tuple(unit.problems))
    return ReviewLine(MACHINE_MADE, key, message.text, translation, tuple(unit.problems))
