"""What a memory in TMX says of a translation: its standing, and when it was last changed.

TMX itself has no standing, so tools record theirs in properties.
"""

import re
from datetime import UTC, datetime
from functools import lru_cache

from ..standing import (
    STANDING_FIELDS,
    Standing,
    lowest_standing,
    standing_of_field,
    standing_of_label,
)
from .xml_stream import Element

DATE_ATTRIBUTES = ("changedate", "creationdate")

_MACHINE_USER = "MT!"  # to whom Trados, and the tools that follow it, credit a machine's work
_ORIGIN = "origin"
_LEVEL = "confirmationlevel"  # Trados's
_AROUND_NAME = re.compile(r"\A(?:x-|\w+::)|:\w+\Z")  # as in Att::Status and x-Status:SinglePicklist


def read_standing(*elements: Element) -> Standing:
    """The standing that the marks of a `tu` and of its `tuv` elements give."""
    properties = []
    is_machines = False
    for element in elements:
        last_author = element.get("changeid") or element.get("creationid")
        is_machines = is_machines or last_author == _MACHINE_USER
        for each in element.iterchildren("{*}prop"):
            if name := _known_name(each.get("type", "")):
                properties.append((name, (each.text or "").strip()))
    return _standing(tuple(properties), is_machines)


def read_date(unit: Element, target: Element) -> int:
    """When a translation was last changed, or else made, in seconds since 1970. 0 if unknown."""
    dates = (element.get(name) for name in DATE_ATTRIBUTES for element in (target, unit))
    try:
        moment = datetime.fromisoformat(next(filter(None, dates), ""))
    except ValueError:
        return 0
    return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())


@lru_cache(maxsize=1024)
def _known_name(property_type: str) -> str:
    """A property's plain name in small letters, or "" unless it bears on the standing."""
    name = _AROUND_NAME.sub("", property_type.lower())
    return name if name in (_ORIGIN, _LEVEL, *STANDING_FIELDS) else ""


@lru_cache(maxsize=1024)
def _standing(properties: tuple[tuple[str, str], ...], is_machines: bool) -> Standing:
    """The standing by some properties. A confirmation approves what a machine wrote."""
    origin = dict(properties).get(_ORIGIN, "")
    level = dict(properties).get(_LEVEL, "")
    standings = [standing_of_field(name, value) for name, value in properties]
    if (origin, level) != ("Alignment", "Draft"):  # whose links are a draft, but not its text
        standings.append(standing_of_label(level))
    is_machines = is_machines or standing_of_label(origin) == Standing.MACHINE_MADE
    if is_machines and not level.startswith(("Translated", "Approved")):
        standings.append(Standing.MACHINE_MADE)
    return lowest_standing(standings)
