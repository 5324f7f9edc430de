"""The marks that XLIFF 1.2, XLIFF 2 and each CAT tool put on a segment: its standing, and any lock.

They are attributes of the elements around the segment:

| Element                            | Attributes                                              |
|------------------------------------|---------------------------------------------------------|
| `trans-unit`                       | `approved`; memoQ's `status` and `locked`; Phrase's     |
|                                    | `confirmed`, `trans-origin` and `locked`                |
| `target`                           | `state`, `state-qualifier`                              |
| The target's `mrk`                 | `comment`, where dbics filled only a part of the target |
| Trados's `seg` with the `mrk`'s id | `conf`, `origin`, `locked`                              |
| WorldServer's `status`             | `translation_status`, `translation_type`, `lock_status` |
| XLIFF 2's `segment`                | `state`, `subState`                                     |
"""

from collections.abc import Mapping
from typing import NamedTuple

from .message_context import MessageContext
from .standing import Standing, lowest_standing, standing_of_label

Attributes = Mapping[str, str]  # of one element; a name may have a prefix or a namespace

NEEDS_REVIEW = "dbics:needs-review"  # the `subState` or `comment` of a segment that dbics filled

_NATIVE_CODES = ("bpt", "ept", "ph", "it", "ut")  # these hold the original document's markup
_DELETIONS = ("x-sdl-deleted", "x-mq-tc-del")  # the `mtype` of a tracked deletion
_REVIEWED_STATES = ("signed-off", "reviewed", "final")
_UNSTARTED_STATES = ("new", "initial", "needs-translation")
_UNSTARTED_ORIGINS = ("not-translated", "source")  # Trados's
_DRAFT_ORIGINS = (*_UNSTARTED_ORIGINS, "tm", "interactive", "auto-propagated")  # until confirmed
_MACHINE_ORIGINS = ("mt", "nmt", "amt", "adaptive-mt", "machine_translation")
_SUGGESTIONS = ("fuzzy-match", "tm-suggestion")  # as a `state-qualifier`
_CONFIRMED = (
    *("Translated", "ApprovedTranslation", "ApprovedSignOff"),  # Trados
    *("ManuallyConfirmed", "Reviewer1Confirmed", "Proofread"),  # memoQ
    "finished",  # WorldServer
)
_UNCONFIRMED = ("PartiallyEdited", "AssembledFromFragments", "AutoJoined", "AutoSplit")  # memoQ
# What each tool's mark must say once a machine has written the target.
_MACHINE_VALUES = {
    "approved": "no",
    "status": "MachineTranslated",
    "confirmed": "0",
    "trans-origin": "mt",
    "conf": "Draft",
    "origin": "mt",
    "translation_status": "pending",
    "translation_type": "machine_translation",
}


class SegmentMarks(NamedTuple):
    """What a file says of one segment."""

    standing: Standing
    is_locked: bool
    is_unstarted: bool  # whether it says that no one has begun to translate it

    def lacks_translation(self, source: str, target: str) -> bool:
        """Whether the target is still to be written. Both texts are given without their codes.

        It is if it has only tags, as Trados leaves it, or is a copy of an unstarted source.
        """
        return not target.strip() or (self.is_unstarted and target.split() == source.split())


def read_marks(*elements: Attributes) -> SegmentMarks:
    """A segment's marks, from the attributes of those elements around it that the file has."""
    marks = {_local(name): value for element in elements for name, value in element.items()}
    is_locked = marks.get("locked") in ("true", "locked") or marks.get("lock_status") == "locked"
    standing = _standing(marks)
    is_unstarted = standing != Standing.APPROVED and (
        marks.get("state") in _UNSTARTED_STATES
        or marks.get("status") == "NotStarted"
        or marks.get("origin") in _UNSTARTED_ORIGINS
        or marks.get("confirmed") == "0"
    )
    return SegmentMarks(standing, is_locked, is_unstarted)


def machine_marks(element: Attributes) -> dict[str, str]:
    """New values for the tools' marks that an element has, once a machine has filled its segment.

    Without them, a tool's mark from the time when the target was empty could approve it.
    """
    names = [name for name in element if _local(name) in _MACHINE_VALUES]
    return {name: _MACHINE_VALUES[_local(name)] for name in names}


def context_of_unit(unit: Attributes, original: str) -> MessageContext | None:
    """The context of a unit that is named for a resource, in the `file` that has this original."""
    name = unit.get("resname") or unit.get("name")
    return MessageContext(original, name) if name else None


def holds_text(name: str, attributes: Attributes) -> bool:
    """Whether an inline element's content is part of its segment's text, and not a code."""
    return name not in _NATIVE_CODES and attributes.get("mtype") not in _DELETIONS


def trados_id_of(mid: str) -> str:
    """The id by which Trados knows the segment with this `mid`. A split one's holds a space."""
    return mid.replace("_x0020_", " ")


def _local(name: str) -> str:
    """An attribute's name without its namespace or prefix."""
    return name.rpartition("}")[2].rpartition(":")[2]


def _standing(marks: Attributes) -> Standing:
    """The standing that all the marks give.

    A CAT tool keeps its own marks up to date, and may leave XLIFF's as it found them. So its
    confirmation counts for more than they do, unless they reject the translation.
    """
    own = _tools_standing(marks)
    standard = _standard_standing(marks)
    if own == Standing.APPROVED and standard != Standing.REJECTED:
        return own
    return lowest_standing([own or Standing.APPROVED, standard])


def _tools_standing(marks: Attributes) -> Standing | None:
    """The standing by a CAT tool's own marks, or None if there are none."""
    level = marks.get("conf", "Unspecified")  # Trados's
    status = marks.get("status") or marks.get("translation_status", "")  # memoQ's, WorldServer's
    step = marks.get("confirmed")  # Phrase's: the number of the step that confirmed it
    origin = marks.get("origin") or marks.get("trans-origin") or marks.get("translation_type")
    labelled = lowest_standing(map(standing_of_label, [level, status]))
    if labelled == Standing.REJECTED:
        return labelled
    if level in _CONFIRMED or status in _CONFIRMED or step not in (None, "0", "false"):
        return Standing.APPROVED
    if labelled == Standing.MACHINE_MADE or origin in _MACHINE_ORIGINS:
        return Standing.MACHINE_MADE
    if labelled == Standing.DRAFT or step or status in _UNCONFIRMED or origin in _DRAFT_ORIGINS:
        return Standing.DRAFT
    return None


def _standard_standing(marks: Attributes) -> Standing:
    """The standing by XLIFF's own marks. A review approves even what a machine first wrote."""
    state = marks.get("state", "")
    qualifier = marks.get("state-qualifier") or marks.get("subState", "")
    standing = lowest_standing(map(standing_of_label, [state, qualifier]))
    is_reviewed = state in _REVIEWED_STATES or marks.get("approved") == "yes"
    if standing == Standing.REJECTED:
        return standing
    if is_reviewed:
        return Standing.DRAFT if marks.get("approved") == "no" else Standing.APPROVED
    if NEEDS_REVIEW in (qualifier, marks.get("comment")):
        return Standing.MACHINE_MADE
    if marks.get("approved") == "no" or (qualifier in _SUGGESTIONS and not state):
        return lowest_standing([standing, Standing.DRAFT])
    return standing
