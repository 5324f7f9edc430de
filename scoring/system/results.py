"""What a translator gives: translations, with their origins and their links."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

# The origins of a sentence's translation.
MEMORY = "memory"
GLOSSARY = "glossary"  # all its words are terms
SEARCH = "search"
ENGINE = "engine"  # another engine's candidate, with any edits
UNCHANGED = "unchanged"  # it has nothing to translate, or it has a problem

# The reasons for an edit to an engine's text.
EXACT_MATCH = "exact match"
CLOSE_MATCH = "close match"
USUAL_WORDING = "usual wording"
TYPOGRAPHY = "typography"
GLOSSARY_TERM = "glossary"
FLAW = "flaw"
REBUILT = "rebuilt"  # the engine was measured, and rebuilding its sentences was better

_CONFIDENCE_DIGITS = 3


class UsedTerm(NamedTuple):
    """A glossary's term as a sentence has it, and the form that the translation has for it."""

    source: str
    target: str


class Edit(NamedTuple):
    """A span of a translation that is not as its engine wrote it, and why."""

    start: int  # in characters of the translation
    end: int
    old: str
    new: str
    reason: str
    support: Sequence[tuple[str, str]] = ()  # pairs of the memory, or terms of the glossary

    @classmethod
    def of_whole(
        cls, old: str, new: str, reason: str, support: Sequence[tuple[str, str]] = ()
    ) -> list["Edit"]:
        """The one edit that replaces all of a text, or none if nothing changes."""
        return [cls(0, len(new), old, new, reason, support)] if old != new else []

    def to_json(self) -> dict[str, Any]:
        """The edit in JSON's types."""
        support = [{"source": source, "target": target} for source, target in self.support]
        return self._asdict() | {"support": support}


@dataclass(frozen=True, kw_only=True)
class TranslatedSentence:
    """A sentence's translation. Only one that the decoder made has tokens and links."""

    source: str
    text: str
    origin: str
    confidence: float  # from 0 to 1
    source_tokens: Sequence[str] = ()
    target_tokens: Sequence[str] = ()
    links: Sequence[Sequence[int]] = ()  # each a source and a target position, from 0
    heads: Sequence[int] | None = None  # of the source tokens: from 1, and 0 for a root
    unknown_words: Sequence[str] = ()
    lost_words: Sequence[str] = ()  # of the source, whose meaning the text may lack
    added_words: Sequence[str] = ()  # of the text, whose meaning the source may lack
    terms: Sequence[UsedTerm] = ()
    edits: Sequence[Edit] = ()  # from the left
    alternatives: Sequence[str] = ()  # best first
    problem: str = ""  # why it needs review, or why the text is the source as it came
    signs: Mapping[str, float] = field(default_factory=dict)  # that the confidence rests on
    learnt: bool = False  # whether the memory has it from a learnt pair, and not from the corpus
    in_context: bool = False  # whether the memory has it for this very entry of a catalogue
    parts: Sequence["TranslatedSentence"] = ()  # the sentences of a passage that the memory holds
    before: str = ""  # the space and the tags that lead up to it, in its text or its passage

    @classmethod
    def remembered(cls, source: str, text: str, learnt: bool) -> "TranslatedSentence":
        """A translation that the memory holds."""
        return cls(source=source, text=text, origin=MEMORY, confidence=1.0, learnt=learnt)

    @classmethod
    def unchanged(cls, source: str, problem: str = "") -> "TranslatedSentence":
        """A source that stays as it is, which is right unless a problem is the reason."""
        confidence = 0.0 if problem else 1.0
        return cls(
            source=source, text=source, origin=UNCHANGED, confidence=confidence, problem=problem
        )

    def as_engines(self, text: str, alternatives: Sequence[str]) -> "TranslatedSentence":
        """An engine's text for the same source, with nothing that held for the search's alone."""
        return replace(
            self,
            text=text,
            origin=ENGINE,
            alternatives=alternatives,
            target_tokens=(),
            links=(),
            lost_words=(),
            added_words=(),
            problem="",
        )

    def unless_under(self, min_confidence: float) -> "TranslatedSentence":
        """The translation, or else its source, if the confidence in it is under the least."""
        if self.confidence >= min_confidence or self.is_passed_through:
            return self
        problem = f"its confidence of {self.confidence:.3f} is under {min_confidence}"
        return replace(self.unchanged(self.source, problem), confidence=self.confidence)

    @property
    def is_passed_through(self) -> bool:
        """Whether it could not be translated."""
        return self.origin == UNCHANGED and bool(self.problem)

    def to_json(self) -> dict[str, Any]:
        """The sentence in JSON's types."""
        return {
            "source": self.source,
            "text": self.text,
            "before": self.before,
            "origin": self.origin,
            "learnt": self.learnt,
            "confidence": round(self.confidence, _CONFIDENCE_DIGITS),
            "problem": self.problem,
            "unknown_words": list(self.unknown_words),
            "lost_words": list(self.lost_words),
            "added_words": list(self.added_words),
            "terms": [term._asdict() for term in self.terms],
            "edits": [edit.to_json() for edit in self.edits],
            "source_tokens": list(self.source_tokens),
            "target_tokens": list(self.target_tokens),
            "links": [list(link) for link in self.links],
            "heads": None if self.heads is None else list(self.heads),
            "parts": [part.to_json() for part in self.parts],
        }


class TranslatedText(NamedTuple):
    """A text's translation, and how it was made."""

    text: str
    problems: list[str]  # those of its sentences
    alternatives: list[str]  # other translations of the whole text, best first
    sentences: list[TranslatedSentence]  # a longer passage that the memory holds counts as one

    @property
    def is_passed_through(self) -> bool:
        """Whether some part of it could not be translated."""
        return any(sentence.is_passed_through for sentence in self.sentences)

    @property
    def edit_reasons(self) -> list[list[str]]:
        """For each sentence that is not as its engine wrote it, the distinct reasons."""
        edited = [sentence for sentence in self.sentences if sentence.edits]
        return [sorted({edit.reason for edit in sentence.edits}) for sentence in edited]

    @property
    def warnings(self) -> list[str]:
        """Its problems, as a log words them."""
        return [
            f"left untranslated: {each.problem}" if each.is_passed_through else each.problem
            for each in self.sentences
            if each.problem
        ]

    def to_json(self) -> dict[str, Any]:
        """The translation in JSON's types, as `translate --json` prints it."""
        return {
            "text": self.text,
            "alternatives": self.alternatives,
            "problems": self.problems,
            "sentences": [sentence.to_json() for sentence in self.sentences],
        }
