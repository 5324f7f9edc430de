"""Merges a source's messages into a catalogue that exists, whose own entries all stay."""

import re
from collections import defaultdict

from ...etl.formats.po_entries import Entry
from ...etl.formats.standing import Standing
from .document import Document, Languages
from .po import entries_of
from .po_header import check_languages, complete_header

_OBSOLETE_MARK = re.compile(r"\A\s*#~(?:(\|)| ?)")
_LINE_END = re.compile(r"\r?\n?\Z")

MessageKey = tuple[str | None, str]  # a context and a msgid, which a catalogue may have only once


def merge_po(source: Document, existing: Document, languages: Languages) -> str:
    """The existing catalogue, with the messages and the translations that only the source has.

    A new entry follows the one that it follows in the source.
    """
    source_entries = entries_of(source)
    entries = entries_of(existing)
    _checked_header(source, source_entries, languages)
    header = _checked_header(existing, entries, languages)
    _check_one_domain(source, source_entries)
    _check_one_domain(existing, entries)

    kept = {_key(entry): entry for entry in entries if entry.fields}
    following = defaultdict[MessageKey | None, list[Entry]](list)  # None is the catalogue's start
    previous = _key(header) if header else None
    for message in filter(_is_message, source_entries):
        _respell(message, existing.newline)
        if _key(message) not in kept:
            following[previous].append(_set_apart(message, existing.newline))
        else:
            previous = _key(message)
            _update(existing, kept[previous], message)

    merged = following.pop(None, [])
    for entry in entries:
        merged.append(entry)
        if entry.fields and _key(entry) in following:
            _end_last_line(entry, existing.newline)
            merged += following.pop(_key(entry))
    text = "".join(entry.spell() for entry in merged)
    if header and text != existing.text:
        complete_header(header, languages.target, existing.newline)  # a new entry may need UTF-8
        text = "".join(entry.spell() for entry in merged)
    return text


def _checked_header(document: Document, entries: list[Entry], languages: Languages) -> Entry | None:
    """A catalogue's header, if it has one. It must name no other languages than the system's."""
    header = next((entry for entry in entries if entry.is_header), None)
    if header:
        check_languages(document, header, languages)
    return header


def _check_one_domain(document: Document, entries: list[Entry]) -> None:
    """Refuse a catalogue that names domains, since two of them may have the same message."""
    for entry in entries:
        if any(line.lstrip().startswith("domain") for line in entry.comments):
            raise document.merge_refusal(entry.first_line, "it has a domain line")


def _is_message(entry: Entry) -> bool:
    """Whether an entry holds a message that its program still has."""
    return bool(entry.fields) and not entry.is_header and not entry.is_obsolete


def _key(entry: Entry) -> MessageKey:
    """What gettext finds an entry by. An empty context is not the same as none."""
    context = entry.text_of("msgctxt") if "msgctxt" in entry.fields else None
    return context, entry.text_of("msgid")


def _update(existing: Document, entry: Entry, message: Entry) -> None:
    """Make an entry of the existing catalogue serve the source's message of the same key."""
    if entry.is_obsolete:
        _revive(entry)
    has_same_plural = entry.text_of("msgid_plural") == message.text_of("msgid_plural")
    if any(entry.translations):
        if not has_same_plural:
            detail = "this entry has another plural in the source; update the file with msgmerge"
            raise existing.merge_refusal(entry.line, detail)
    elif any(message.translations) or not has_same_plural:
        entry.fields = message.fields
        if message.standing == Standing.MACHINE_MADE:
            entry.mark_machine_made(existing.newline)
        elif message.standing != Standing.APPROVED:
            entry.mark_fuzzy(existing.newline)


def _revive(entry: Entry) -> None:
    """Make an obsolete entry current, as msgmerge does. gettext allows no second one beside it."""
    for lines in _all_lines(entry):
        lines[:] = [
            _OBSOLETE_MARK.sub(lambda mark: "#|" if mark[1] else "", line) for line in lines
        ]
    entry.is_obsolete = False


def _respell(entry: Entry, newline: str) -> None:
    """End each of an entry's lines as the existing catalogue ends its own."""
    for lines in _all_lines(entry):
        lines[:] = [_LINE_END.sub(newline, line, count=1) for line in lines]


def _end_last_line(entry: Entry, newline: str) -> None:
    """End an entry's last line, which at the end of a file may lack its line break."""
    lines = _all_lines(entry)[-1]
    if not lines[-1].endswith("\n"):
        lines[-1] += newline


def _set_apart(entry: Entry, newline: str) -> Entry:
    """A new entry, with a blank line before it."""
    if not entry.comments or entry.comments[0].strip():
        entry.comments.insert(0, newline)
    return entry


def _all_lines(entry: Entry) -> list[list[str]]:
    """The lists that hold an entry's lines: that of its comments, and one for each field."""
    return [entry.comments, *(field.lines for field in entry.fields.values())]
