"""Gathers the segments of documents, so that the translator gets them together.

A segment is a stretch of a document that is translated as one text: a paragraph, a message, or an
attribute's value. A unit is what a reviewer approves as one: a catalogue's entry, or a block.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ...etl.formats.apostrophes import doubles_inside_word
from ...etl.formats.icu_syntax import has_choice
from ...etl.formats.message_context import MessageContext


class Segment(NamedTuple):
    """A text to translate, with its context if it is a catalogue's message."""

    text: str
    context: MessageContext | None = None

    @property
    def is_message(self) -> bool:
        """Whether it is a program's message, by its context or by its own syntax."""
        return bool(self.context) or has_choice(self.text) or doubles_inside_word(self.text)


class SegmentTranslation(NamedTuple):
    """A segment's translation, with what a document must know of it."""

    text: str
    problem: str = ""
    is_passed_through: bool = False  # whether some of it could not be translated
    in_context: bool = False  # whether a person wrote it for this very entry


LOST_ARGUMENTS = "left untranslated: no translation kept its placeholders"

TranslateSegment = Callable[[str], str]
TranslateSegments = Callable[[list[Segment]], list[SegmentTranslation]]
LookUpSegment = Callable[[Segment], SegmentTranslation]

Question = TypeVar("Question", bound=Hashable)
Answer = TypeVar("Answer")
Result = TypeVar("Result")


@dataclass
class UnitTranslator:
    """Translates the segments of one unit, and notes what its reviewer must be told."""

    look_up: LookUpSegment
    context: MessageContext | None = None  # of the segments that it is given as texts
    problems: list[str] = field(default_factory=list)
    is_passed_through: bool = False

    def __call__(self, text: str) -> str:
        """The translation of a text."""
        return self.translate(Segment(text, self.context)).text

    def translate(self, segment: Segment) -> SegmentTranslation:
        """The translation of a segment."""
        translation = self.look_up(segment)
        self.is_passed_through |= translation.is_passed_through
        self.note(translation.problem)
        return translation

    def give_up(self, problem: str = LOST_ARGUMENTS) -> None:
        """Leave the unit untranslated, because of a problem."""
        self.is_passed_through = True
        self.note(problem)

    def note(self, problem: str) -> None:
        """Note a problem, once and on one line."""
        problem = " ".join(problem.split())
        if problem and problem not in self.problems:
            self.problems.append(problem)


def with_segments_together(
    rewrite: Callable[[LookUpSegment], Result], translate: TranslateSegments
) -> Result:
    """The result of `rewrite`, which asks for one segment at a time, as `in_rounds` gives it."""
    return in_rounds(rewrite, translate, lambda segment: SegmentTranslation(segment.text))


def in_rounds(
    work: Callable[[Callable[[Question], Answer]], Result],
    answer_all: Callable[[list[Question]], list[Answer]],
    stand_in: Callable[[Question], Answer],
) -> Result:
    """The result of some work, which asks one question at a time, from one call of `answer_all`.

    A first run only notes the questions, and gets a `stand_in` for each answer. If the second asks
    new ones, because it could not use some answers, those take one more call.
    """
    answers: dict[Question, Answer] = {}
    missing: dict[Question, None] = {}  # a set that keeps its order

    def look_up(question: Question) -> Answer:
        """A question's answer or, until there is one, its stand-in."""
        if question in answers:
            return answers[question]
        missing[question] = None
        return stand_in(question)

    result = work(look_up)
    while missing:
        questions = list(missing)
        missing.clear()
        answers.update(zip(questions, answer_all(questions), strict=True))
        result = work(look_up)
    return result
