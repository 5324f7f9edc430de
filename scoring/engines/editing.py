"""Improves an engine's translations. Each stays as it came, but for edits that have a reason."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import sqrt
from typing import NamedTuple

from ...etl.writing.numerals.comparison import unmatched_numbers
from ...etl.writing.segmentation.letter_case import capitalise, fold
from ...etl.writing.segmentation.segmenter import Segmenter
from ..system.results import (
    CLOSE_MATCH,
    FLAW,
    GLOSSARY_TERM,
    REBUILT,
    TYPOGRAPHY,
    USUAL_WORDING,
    Edit,
    TranslatedSentence,
    UsedTerm,
)
from ..system.sentence_translator import Request, SentenceTranslator
from ..system.system import System
from .candidates import Candidate
from .chatter import without_chatter
from .combining import Combiner, Rebuilt
from .edits.broken_spans import span_edits
from .edits.conventions import Conventions
from .edits.guards import is_balanced
from .edits.linked_text import LinkedText, link_texts
from .edits.mending import find_translations
from .edits.proposals import Proposal, propose
from .edits.weighing import Draft, WeighedEdit, weigh_edits
from .engine_weights import CombiningWeights, EditingWeights
from .flaws import (
    CHANGED_NUMBER,
    CHATTER,
    CUT_OFF,
    GRAVE_FLAWS,
    LOST_TERM,
    MARKER,
    WRONG_SPAN,
    find_text_flaws,
)
from .linked_candidates import CandidateLinker
from .revision import Revision, applied

_SERIOUS_FLAWS = GRAVE_FLAWS | {CUT_OFF}
_UNMENDABLE_FLAWS = _SERIOUS_FLAWS - {CHANGED_NUMBER, CHATTER, MARKER}
_OTHER_VERSIONS = 3  # of the rebuilt sentence, which propose edits too
_CLOSE = 0.5  # a supporting pair that is so close is a close match


class Examined(NamedTuple):
    """A sentence's rebuilt translation, and the edits that could be made to the engine's."""

    rebuilt: Rebuilt
    edits: list[WeighedEdit]


@dataclass(frozen=True)
class Editor:
    """Edits the best candidate of each sentence. Several threads may share one."""

    system: System
    linker: CandidateLinker
    conventions: Conventions

    def translate(
        self,
        lines: Sequence[str],
        candidates: Sequence[list[Candidate]],
        request: Request,
        weights: EditingWeights,
    ) -> list[TranslatedSentence]:
        """Each sentence's best candidate, edited."""
        examined = self.examine(lines, candidates, request)
        return [self.edit(each, weights, request.alternatives) for each in examined]

    def examine(
        self, lines: Sequence[str], candidates: Sequence[list[Candidate]], request: Request
    ) -> list[Examined]:
        """Each sentence with the edits that could be made. None depends on a threshold."""
        combiner = Combiner(self.system, self.linker, CombiningWeights())
        all_rebuilt = combiner.rebuild(
            lines, candidates, request._replace(alternatives=_OTHER_VERSIONS)
        )
        numbers = [n for n, each in enumerate(all_rebuilt) if each.sentence and _is_usable(each)]
        own_translations = SentenceTranslator(self.system).translate(
            [lines[number] for number in numbers], request._replace(alternatives=0)
        )
        drafts = []
        for number, own in zip(numbers, own_translations, strict=True):
            text, rebuilt = all_rebuilt[number].engine_text, all_rebuilt[number].translation
            drafts.append(Draft(lines[number], text, rebuilt.text, own.text, rebuilt.alternatives))
        edits = dict(zip(numbers, weigh_edits(self.system, drafts), strict=True))
        return [Examined(each, edits.get(number, [])) for number, each in enumerate(all_rebuilt)]

    def edit(
        self, examined: Examined, weights: EditingWeights, alternatives: int = 0
    ) -> TranslatedSentence:
        """A sentence's best candidate, with the edits that it needs and those that are sure."""
        rebuilt, weighed = examined
        source, text = rebuilt.translation.source, rebuilt.engine_text
        terms = rebuilt.sentence.source.terms if rebuilt.sentence else ()
        patterns = self.system.preprocessor.rules.patterns
        revision = Revision(source, text, terms, self.system.target_language, patterns=patterns)
        if not _is_usable(rebuilt) or not self._repair(revision, rebuilt.translation.text):
            result = _replaced(rebuilt, is_fallback=True)
            return replace(result, alternatives=result.alternatives[:alternatives])

        sure = [each for each in weighed if each.log_odds > weights.threshold]
        for each in sorted(sure, key=partial(_worth, weights.threshold), reverse=True):
            revision.reword(self._as_edit(source, text, each))
        for edit in self._respellings(source, text):
            revision.respell(edit)

        edited, edits = applied(text, revision.edits)
        others = [other for other, flaws in rebuilt.candidates if not flaws]
        others += [rebuilt.translation.text, *rebuilt.translation.alternatives]
        others = [each for each in dict.fromkeys(others) if each != edited]
        result = rebuilt.translation.as_engines(edited, others[:alternatives])
        problem = WRONG_SPAN if WRONG_SPAN in find_text_flaws(source, edited, patterns) else ""
        return replace(result, edits=edits, terms=revision.used_terms(edited), problem=problem)

    def _repair(self, revision: Revision, rebuilt: str) -> bool:
        """Put terms, spans and numbers right by the least edits. Returns whether any could."""
        source, text = revision.source, revision.text
        for edit in span_edits(source, text, revision.patterns):
            revision.repair(edit)
        least_faults = revision.faults_of(rebuilt)
        if revision.faults > least_faults:
            revision.repair(Edit(0, len(text), text, without_chatter(source, text), FLAW))
            for edit in _number_edits(rebuilt, text):
                revision.repair(edit)
        if revision.faults <= least_faults:
            return True
        engine, version = link_texts(self.system, [(source, text), (source, rebuilt)])
        for term in dict.fromkeys(revision.used_terms(rebuilt)):
            if term.source not in dict(revision.used_terms(text)):
                for edit in self._term_edits(text, engine, term):
                    revision.reword(edit)
        for proposal in sorted(propose(engine.words, version.words), key=_size):
            edited = proposal.applied_to(text)
            has_same_terms = revision.used_terms(edited) == revision.used_terms(text)
            if has_same_terms and is_balanced(engine, proposal):
                start, end = proposal.start, proposal.end
                revision.repair(Edit(start, end, text[start:end], proposal.new, FLAW))
        return revision.faults <= least_faults

    def _term_edits(self, text: str, engine: LinkedText, term: UsedTerm) -> Iterator[Edit]:
        """The edits that put a term's form in the place of the engine's words for it."""
        language = self.system.source_language
        tokens = Segmenter(language, self.system.preprocessor.rules).split(term.source).tokens
        for words in find_translations(engine, [fold(token.text, language) for token in tokens]):
            start, end = words[0].start, words[-1].end
            form = term.target
            if words[0] is engine.words[0] and text[start].isupper():
                form = capitalise(form, self.system.target_language)
            yield Edit(start, end, text[start:end], form, GLOSSARY_TERM, [term])

    def _as_edit(self, source: str, text: str, weighed: WeighedEdit) -> Edit:
        """A weighed proposal as an edit to the engine's text, in the memory's typography."""
        proposal = weighed.proposal
        start, end = proposal.start, proposal.end
        new, _ = applied(proposal.new, self._respellings(source, proposal.new))
        reason = CLOSE_MATCH if weighed.support[0].closeness >= _CLOSE else USUAL_WORDING
        support = [(pair.source, pair.target) for pair in weighed.support]
        return Edit(start, end, text[start:end], new, reason, support)

    def _respellings(self, source: str, text: str) -> list[Edit]:
        """The edits that give a text the memory's typography."""
        return [
            Edit(start, end, text[start:end], new, TYPOGRAPHY, [example])
            for start, end, new, example in self.conventions.respell(source, text)
        ]


def rebuild_sentences(
    combiner: Combiner,
    lines: Sequence[str],
    candidates: Sequence[list[Candidate]],
    request: Request,
) -> list[TranslatedSentence]:
    """Each sentence rebuilt, as one edit to its best candidate."""
    all_rebuilt = combiner.rebuild(lines, candidates, request)
    return [
        _replaced(each, not _SERIOUS_FLAWS.isdisjoint(each.engine_flaws)) for each in all_rebuilt
    ]


def _is_usable(rebuilt: Rebuilt) -> bool:
    """Whether a sentence has a candidate that edits could make right."""
    return _UNMENDABLE_FLAWS.isdisjoint(rebuilt.engine_flaws)


def _replaced(rebuilt: Rebuilt, is_fallback: bool) -> TranslatedSentence:
    """The rebuilt translation, as one edit to any candidate. A fallback on it is a problem."""
    translation, flaws = rebuilt.translation, rebuilt.engine_flaws
    if not rebuilt.candidates:
        return translation
    reason = FLAW if flaws else REBUILT
    support: Sequence[tuple[str, str]] = ()
    if set(flaws) == {LOST_TERM}:
        reason, support = GLOSSARY_TERM, translation.terms
    problem = translation.problem
    if is_fallback and not translation.is_passed_through:
        replaced = f"the engine's translation is replaced: {', '.join(dict.fromkeys(flaws))}"
        problem = f"{replaced}; {problem}" if problem else replaced
    edits = Edit.of_whole(rebuilt.engine_text, translation.text, reason, support)
    return replace(translation, edits=edits, problem=problem)


def _number_edits(rebuilt: str, text: str) -> Iterator[Edit]:
    """The edit that restores a number, if the text lacks just one and has just one of its own."""
    lost, strays = unmatched_numbers(rebuilt, text)
    if len(lost) == len(strays) == 1:
        start, end = strays[0].start, strays[0].end
        yield Edit(start, end, text[start:end], rebuilt[lost[0].start : lost[0].end], FLAW)


def _worth(threshold: float, weighed: WeighedEdit) -> float:
    """How much an edit is worth, so that of two that overlap the surer or the longer wins."""
    size = sqrt((1 + len(weighed.proposal.lost)) * (1 + len(weighed.proposal.gained)))
    return (weighed.log_odds - threshold) * size


def _size(proposal: Proposal) -> int:
    """How many words a proposal takes out and puts in."""
    return len(proposal.old_words) + len(proposal.new_words)
