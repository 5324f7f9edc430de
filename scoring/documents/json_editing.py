"""Writes values into a JSON text, in its own layout. The rest of the text stays as it is."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from ...etl.formats.json_messages import Key
from ...etl.formats.json_syntax import JsonValue
from .document import Document

_INDENT = re.compile(r'\n([ \t]*+)["{\[]')
_COLON = re.compile(r'"( ?: ?)')
_ESCAPED_NON_ASCII = re.compile(r"\\u(?!00[0-7])[0-9a-fA-F]{4}")
_BLANKS = " \t\r\n"
_USUAL_INDENT = "  "

Replacement = tuple[int, int, str]  # a span of the text, and what takes its place


class JsonEditor:
    """Gives a document the members that it lacks of a model, and new strings under some keys."""

    def __init__(self, document: Document, strings: Mapping[Key, str]) -> None:
        self._document = document
        self._strings = strings
        text = document.text
        self._newline = document.newline
        self._indent = indent[1] if (indent := _INDENT.search(text)) else _USUAL_INDENT
        self._colon = colon[1] if (colon := _COLON.search(text)) else ": "
        self._only_ascii = text.isascii() and bool(_ESCAPED_NON_ASCII.search(text))

    def edited(self, root: JsonValue, model: JsonValue) -> str:
        """The text of the document whose outermost value is `root`."""
        text = self._document.text
        parts = []
        position = 0
        for start, end, new in sorted(self._replacements(root, model, (), self._newline)):
            parts += [text[position:start], new]
            position = end
        return "".join([*parts, text[position:]])

    def _replacements(
        self, value: JsonValue, model: JsonValue, key: Key, lead: str
    ) -> Iterator[Replacement]:
        """What must change within a value, before whose key stands the white space `lead`."""
        is_empty = value.kind == "null" or (value.kind == model.kind and not value.members)
        if key in self._strings or (model.members and is_empty):
            yield value.start, value.end, self._spell(model, key, lead)
        elif model.members and value.kind == model.kind:
            yield from self._insertions(value, model, key)
            for name, member in value.members.items():
                if name in model.members:
                    inner = (*key, name)
                    yield from self._replacements(
                        member, model.members[name], inner, self._lead(member)
                    )
        elif model.members:
            raise self._document.merge_refusal(value.line, f"the source has an {model.kind} here")

    def _insertions(self, value: JsonValue, model: JsonValue, key: Key) -> Iterator[Replacement]:
        """The members that a value lacks, each after the one that it follows in the model."""
        members = list(value.members.values())
        lead = self._lead(members[-1])
        following = defaultdict[str | None, list[str]](list)  # None is the value's start
        previous = None
        for name in model.members:
            if name in value.members:
                previous = name
            else:
                following[previous].append(self._spell_member(model, name, key, lead))
        for previous, added in following.items():
            if previous is None:
                place = members[0].member_start
                yield place, place, "".join(f"{member},{lead}" for member in added)
            else:
                place = value.members[previous].end
                yield place, place, "".join(f",{lead}{member}" for member in added)

    def _lead(self, member: JsonValue) -> str:
        """The white space before a member, from the last line break in it."""
        text = self._document.text
        start = member.member_start
        while text[start - 1] in _BLANKS:
            start -= 1
        _, line_break, indent = text[start : member.member_start].rpartition("\n")
        return self._newline + indent if line_break else indent

    def _spell_member(self, parent: JsonValue, name: str, key: Key, lead: str) -> str:
        """One of a model's members, with its key if it is an object's."""
        value = self._spell(parent.members[name], (*key, name), lead)
        return self._spell_string(name) + self._colon + value if parent.kind == "object" else value

    def _spell(self, model: JsonValue, key: Key, lead: str) -> str:
        """A model's value, with any new strings."""
        if model.kind == "string":
            return self._spell_string(self._strings.get(key, model.text))
        if model.kind not in ("object", "array"):
            return model.text
        opening, closing = "{}" if model.kind == "object" else "[]"
        if not model.members:
            return opening + closing
        inner = lead + self._indent if "\n" in lead else lead
        members = [self._spell_member(model, name, key, inner) for name in model.members]
        return opening + inner + f",{inner}".join(members) + lead + closing

    def _spell_string(self, text: str) -> str:
        """A string, with the escapes that the document uses. Half a surrogate pair needs one."""
        spelling = json.dumps(text, ensure_ascii=self._only_ascii)
        return spelling.encode(errors="backslashreplace").decode()
