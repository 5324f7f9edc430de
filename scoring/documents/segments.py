"""Gathers the segments of documents, so that the translator gets them together.

A segment is a stretch of a document that is translated as one text: a paragraph, a message, or an
attribute's value.
"""

from collections.abc import Callable
from typing import TypeVar

TranslateSegment = Callable[[str], str]
TranslateSegments = Callable[[list[str]], list[str]]

Result = TypeVar("Result")


def with_segments_together(
    rewrite: Callable[[TranslateSegment], Result], translate: TranslateSegments
) -> Result:
    """The result of `rewrite`, which asks for one segment at a time, from one call of `translate`.

    A first run only notes the segments. If the second asks for new ones, because it could not use
    some translations, those take one more call.
    """
    translations: dict[str, str] = {}
    missing: dict[str, None] = {}  # a set that keeps its order

    def look_up(segment: str) -> str:
        """A segment's translation or, until there is one, the segment itself."""
        if segment not in translations:
            missing[segment] = None
        return translations.get(segment, segment)

    result = rewrite(look_up)
    while missing:
        segments = list(missing)
        missing.clear()
        translations.update(zip(segments, translate(segments), strict=True))
        result = rewrite(look_up)
    return result


def translate_between_blanks(translate: TranslateSegment, message: str) -> str:
    """A message's translation, between the white space that starts and ends the message."""
    body = message.strip()
    if not body:
        return message
    before, _, after = message.partition(body)
    return before + (translate(body).strip() or body) + after
