"""Finds the messages among a JSON catalogue's values, as i18next, FormatJS, ARB and Chrome do."""

from collections.abc import Iterator
from typing import NamedTuple

from ...schemas.errors import InputError
from .json_syntax import JsonValue, has_ids, read_json
from .message_context import MessageContext
from .plural_categories import CATEGORIES, PluralForm, plural_categories
from .plural_counts import counted_singular

Key = tuple[str, ...]  # the keys that lead to a value, from the outermost

ARB_LOCALE = "@@locale"

_METADATA_MARKS = ("@", "$schema")  # ARB describes a message under its key with an @
_CHROME_FIELDS = {"message", "description", "placeholders"}
_COUNT = "{{count"  # in i18next


class _Plural(NamedTuple):
    """A key that a language needs for one of i18next's plurals."""

    form: PluralForm
    message: JsonValue  # which it translates
    general: str  # the source's text for `other`
    singular: str  # and that for `one`, with its count


def read_catalogue(name: str, text: str) -> JsonValue:
    """The outermost value of a catalogue."""
    root = read_json(name, text)
    if root.kind not in ("object", "array"):
        raise InputError(name, root.line, "not a catalogue", "it is no object and no array")
    return root


def messages_of(root: JsonValue) -> dict[Key, JsonValue]:
    """The strings that a program shows, unlike ids, descriptions and other notes."""
    entries = root.members.items()
    if all(_is_chromes(entry) for _, entry in entries):
        return {(key, "message"): entry.members["message"] for key, entry in entries}
    return dict(_messages_within(root, ()))


def value_at(root: JsonValue, key: Key) -> JsonValue | None:
    """The value that a key leads to, if there is one."""
    value = root
    for name in key:
        if name not in value.members:
            return None
        value = value.members[name]
    return value


def with_plural_forms(value: JsonValue, language: str) -> JsonValue:
    """A value in which each of i18next's plurals has a key for every form of a language.

    So beside `files_one` and `files_other`, Russian gets `files_few` and `files_many`. Each has the
    value that it is to translate.
    """
    if not value.members:
        return value
    members = {}
    for key, member in value.members.items():
        if key.endswith("_other"):
            plurals = _plurals(value, key.removesuffix("other"), language)
            members.update({name: plural.message for name, plural in plurals.items()})
        members.setdefault(key, with_plural_forms(member, language))
    return value._replace(members=members)


def context_of(root: JsonValue, key: Key, catalogue: str, language: str) -> MessageContext:
    """The context of the message that a source has under a key, or that a language needs there."""
    *path, name = key
    stem = name[: name.rfind("_") + 1]
    parent = value_at(root, tuple(path))
    plural = _plurals(parent, stem, language).get(name) if parent and stem else None
    if plural is None:
        return MessageContext(catalogue, ".".join(key))
    shared_key = ".".join([*path, stem.removesuffix("_")])
    return MessageContext(
        catalogue, shared_key, plural.general.strip(), plural.form.number, plural.singular
    )


def _plurals(parent: JsonValue, stem: str, language: str) -> dict[str, _Plural]:
    """The keys that a language needs for those with a stem, if they are a plural's."""
    names = [name for name in CATEGORIES if parent.text_of(stem + name)]
    general = parent.text_of(stem + "other")
    if not general or ("one" not in names and _COUNT not in general):
        return {}
    singular = counted_singular(parent.text_of(stem + "one") or general, general)
    plurals = {}
    for name, form in plural_categories(language, stem.endswith("_ordinal_")).items():
        message = parent.members[stem + (name if name in names else "other")]
        if not form.may_omit_count:
            message = message._replace(text=counted_singular(message.text, general))
        plurals[stem + name] = _Plural(form, message, general, singular)
    return plurals


def _is_chromes(entry: JsonValue) -> bool:
    """Whether a value is like an entry of a browser extension's messages.json."""
    message = entry.members.get("message")
    has_message = message is not None and message.kind == "string"
    return has_message and entry.members.keys() <= _CHROME_FIELDS


def _messages_within(value: JsonValue, key: Key) -> Iterator[tuple[Key, JsonValue]]:
    """The messages that a value is or holds."""
    if value.kind == "string":
        yield key, value
    elif value.text_of("defaultMessage"):
        yield (*key, "defaultMessage"), value.members["defaultMessage"]
    elif value.kind == "array" and has_ids(list(value.members.values())):
        for name, element in value.members.items():
            fields = {field: each for field, each in element.members.items() if field != "id"}
            yield from _messages_within(element._replace(members=fields), (*key, name))
    else:
        for name, member in value.members.items():
            if not name.startswith(_METADATA_MARKS):
                yield from _messages_within(member, (*key, name))
