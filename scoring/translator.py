"""`Translator`: text as it is written goes in, and finished text comes out."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, overload

from threadpoolctl import ThreadpoolController

from ..etl.formats.corpora.languages import language_of_code
from ..etl.formats.message_context import MessageContext
from ..etl.runtime.files.paths import PathLike, as_path, resolved
from ..schemas.errors import DbicsError, check_choice
from ..schemas.limits import MAX_ALTERNATIVES
from ..schemas.sentences import Trees
from ..schemas.settings import DEVICES
from .documents.html import translate_html
from .documents.message_results import translate_messages
from .documents.segments import Segment
from .engines.asking import Asker
from .engines.candidates import Candidate, Engine, as_candidate_lists
from .engines.combining import Combiner
from .engines.editing import Editor, rebuild_sentences
from .engines.edits.conventions import Conventions
from .engines.engine_weights import (
    CombiningWeights,
    EditingWeights,
    as_weights,
    improving_weights,
    reranking_weights,
)
from .engines.linked_candidates import CandidateLinker
from .engines.passages import cut_passages
from .engines.questions import AnyPairEngine, told_languages
from .engines.reranking import Reranker, ScoredCandidate, ranked, ranked_on_evidence
from .filtering.verdicts import PairScore
from .glossaries.glossary import Glossary, check_glossary
from .glossaries.term_finder import GlossaryTerms
from .learning.history import TaughtPair
from .learning.learner import Learner, Outcome
from .learning.texts import clean_pairs
from .nbest.weights import Weights
from .scorers import check_encodable
from .system.pieces import Piece, assemble, check_is_text, untranslated
from .system.recall import Recall
from .system.results import TranslatedText
from .system.sentence_translator import Request, SentenceTranslator
from .system.system import System
from .system.system_files import SystemFiles

if TYPE_CHECKING:
    from .filtering.scorer import PairScorer

log = logging.getLogger(__name__)


class Translator:
    """A system that `build` made, loaded once. Several threads may share one.

        translator = Translator("system")
        translator.translate("One sentence. Or several.")

    Each call uses up to `threads` cores, by default all of them, and `best` runs on the `device`.
    An `engine` is any function from a list of sentences to the candidates of each. It translates
    what the memory lacks, and is improved under the `weights`. Without any it is measured first.
    A sentence whose translation is under `min_confidence` stays untranslated.
    What a regular expression in `protect` matches is a placeholder, as with `build`'s own.
    """

    def __init__(
        self,
        system: PathLike | SystemFiles,
        threads: int | None = None,
        *,
        engine: Engine | AnyPairEngine | None = None,
        weights: PathLike | Weights | None = None,
        protect: str | Sequence[str] = (),
        device: str = "cpu",
        min_confidence: float = 0.0,
    ) -> None:
        check_choice("device", device, DEVICES)
        check_min_confidence(min_confidence)
        if weights and not engine:
            raise DbicsError("a translator's weights are for an engine, and it has none")
        self._weights = improving_weights(as_weights(weights))
        self._threads = threads
        self._min_confidence = min_confidence
        self._blas = ThreadpoolController().select(user_api="blas")  # too slow for every call

        files = (
            system
            if isinstance(system, SystemFiles)
            else SystemFiles.open(resolved(as_path(system)))
        )
        patterns = [protect] if isinstance(protect, str) else protect
        self._built = System(replace(files, protect=[*files.protect, *patterns]), device)
        self._built.load()
        self.source_language = self._built.source_language
        self.target_language = self._built.target_language
        languages = self.source_language, self.target_language
        self._engine = told_languages(engine, *languages) if engine else None
        self._learner = Learner(self._built)
        self._learner.lessons()  # so that damaged pairs are refused at once
        if self._engine and not weights:
            from .engines.calibration import calibrate  # which loads Polars and sacreBLEU

            self._weights = calibrate(self._built, self._engine)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the paths alone: the process that receives them loads the system itself."""
        device = self._built.device
        weights = self._weights.joined() if self._engine else None
        least = self._min_confidence
        load = partial(
            Translator, engine=self._engine, weights=weights, device=device, min_confidence=least
        )
        return load, (self._built.files, self._threads)

    @overload
    def translate(  # type: ignore[overload-overlap]
        self, text: str, *, glossary: Glossary | None = None, format: str = "text"
    ) -> str: ...
    @overload
    def translate(
        self, text: Iterable[str], *, glossary: Glossary | None = None, format: str = "text"
    ) -> list[str]: ...
    def translate(
        self, text: str | Iterable[str], *, glossary: Glossary | None = None, format: str = "text"
    ) -> str | list[str]:
        """The translation of a text, or a list with that of each of several.

        Line breaks, indentation and tabs stay. What cannot be translated stays too, with a warning.
        The `format` is "text" or "html". An entry of the `glossary` beats one of the system's own.
        """
        check_choice("format", format, ["text", "html"])
        texts = [text] if isinstance(text, str) else list(text)
        translate = partial(self._translate_with_warnings, glossary=glossary)
        translations = translate_html(texts, translate) if format == "html" else translate(texts)
        return translations[0] if isinstance(text, str) else translations

    def translate_texts(
        self,
        texts: Sequence[str],
        *,
        glossary: Glossary | None = None,
        alternatives: int = 0,
        consecutive: bool = True,
        contexts: Sequence[MessageContext | str | None] | None = None,
    ) -> list[TranslatedText]:
        """The translation of each text, with how it was made and up to so many `alternatives`.

        The models translate the sentences that the memory lacks. If the texts are `consecutive`,
        as a file's lines are, an LLM is shown the end of one as the context of the next. Each
        of the `contexts` is a message's key or msgctxt, which chooses among the memory's uses.
        """
        request = self._request(glossary, alternatives)
        system = self._system()
        segments = _segments(texts, contexts)
        results = self._recall_messages(Recall(system, request.terms), segments)
        rest = {number: each for number, each in enumerate(segments) if number not in results}
        translate = partial(self._translate_plain, system, request, consecutive)
        language = language_of_code(self.target_language)
        translations = translate_messages(list(rest.values()), language, translate, system.memory)
        results.update(zip(rest, translations, strict=True))
        return [results[number] for number in range(len(segments))]

    def translate_parsed(
        self, trees: Trees, *, glossary: Glossary | None = None, alternatives: int = 0
    ) -> list[TranslatedText]:
        """What `translate_texts` gives, for sentences that are parsed already."""
        request = self._request(glossary, alternatives)
        system = self._system()
        searched = SentenceTranslator(system).translate_trees(trees, request)
        sure = [sentence.unless_under(self._min_confidence) for sentence in searched]
        pieces = [Piece(sentence.source, translation=sentence) for sentence in sure]
        Recall(system, request.terms).fill(pieces)
        return [assemble([piece], self.target_language) for piece in pieces]

    def rerank(
        self,
        source: str | Sequence[str],
        candidates: Any,
        *,
        weights: PathLike | Weights | None = None,
        glossary: Glossary | None = None,
    ) -> Any:
        """A sentence's candidates with dbics's scores, best first. Their text is untouched.

        A candidate is a string, a `Candidate`, or a mapping with `text` and `score`. Given a list
        of sources and a list of candidates for each, it gives a list of such rankings.
        """
        if isinstance(source, str):
            return self.rerank([source], [candidates], weights=weights, glossary=glossary)[0]
        checked_weights = reranking_weights(as_weights(weights))
        lists = self.score_candidates(source, candidates, glossary=glossary)
        if weights is not None:
            return [ranked(scored, checked_weights) for scored in lists]
        request = self._request(glossary, alternatives=0)
        with self._blas.limit(limits=1):
            return ranked_on_evidence(self._system(), source, lists, request)

    def score_candidates(
        self, sources: Sequence[str], candidates: Any, *, glossary: Glossary | None = None
    ) -> list[list[ScoredCandidate]]:
        """Each source's candidates, from the engine's best, with their features and flaws."""
        lists = as_candidate_lists(candidates, len(sources))
        for number, source in enumerate(sources, 1):
            check_encodable(source, "source", number)
        reranker = Reranker(self._system(), self._candidate_linker)
        with self._blas.limit(limits=1):
            return reranker.score(sources, lists, self._request(glossary, alternatives=0))

    def combine(
        self,
        source: str | Sequence[str],
        candidates: Any,
        *,
        weights: PathLike | Weights | None = None,
        glossary: Glossary | None = None,
    ) -> Any:
        """A text's best candidate, edited where the memory or the glossary gives a reason.

        It takes what `rerank` takes, and a list of sources gives a list of translations.
        """
        if isinstance(source, str):
            return self.combine([source], [candidates], weights=weights, glossary=glossary)[0]
        results = self.combine_texts(source, candidates, weights=weights, glossary=glossary)
        return [result.text for result in results]

    def combine_texts(
        self,
        sources: Sequence[str],
        candidates: Any,
        *,
        weights: PathLike | Weights | None = None,
        glossary: Glossary | None = None,
    ) -> list[TranslatedText]:
        """What `combine` gives for each text, with how it was made and each edit's reason."""
        checked_weights = improving_weights(as_weights(weights))
        request = self._request(glossary, alternatives=0)
        lists = as_candidate_lists(candidates, len(sources))
        system = self._system()
        documents, open_lists = cut_passages(sources, lists, Recall(system, request.terms))
        return self._complete(system, documents, request, open_lists, checked_weights)

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> list[PairScore]:
        """How likely each pair is to be a good translation, with the reason if that is low.

        The first call takes some seconds to learn from the system's memory.
        """
        return self._pair_scorer.score(sources, targets)

    def learn(
        self, sources: Sequence[str], targets: Sequence[str], *, strict: bool = False
    ) -> list[Outcome]:
        """Add pairs to the system's folder. They count at once, and the newest translation wins.

        A pair with a fault is left out or, if `strict`, refused with all the others.
        Returns what became of each. Other threads may translate meanwhile.
        """
        return self._take_up(self._learner.learn(clean_pairs(sources, targets), strict))

    def withdraw(self, sources: Sequence[str], targets: Sequence[str]) -> int:
        """Take learnt pairs, or sentences of them, out of use. Returns how many were learnt."""
        outcomes = self._take_up(self._learner.withdraw(clean_pairs(sources, targets)))
        return sum(not outcome.left_out for outcome in outcomes)

    def restore(self, sources: Sequence[str], targets: Sequence[str]) -> int:
        """Put withdrawn pairs back as they were. Returns how many were withdrawn."""
        outcomes = self._take_up(self._learner.restore(clean_pairs(sources, targets)))
        return sum(not outcome.left_out for outcome in outcomes)

    def taught(self) -> Iterator[TaughtPair]:
        """Each sentence that the system was taught, the newest first, with what became of it."""
        return self._learner.taught()

    def learnt_problem(self) -> str:
        """Why the learnt pairs in use are not those now in the folder, or "" if they are."""
        return self._learner.problem()

    def _take_up(self, outcomes: list[Outcome]) -> list[Outcome]:
        """Log what there is to say of a change, and read it now, so that no translation waits."""
        for number, outcome in enumerate(outcomes, 1):
            for note in outcome.notes:
                log.warning("pair %d: %s", number, note)
        self._learner.lessons()
        return outcomes

    @cached_property
    def _pair_scorer(self) -> PairScorer:
        """The scorer of pairs, which translating need not wait for."""
        from .filtering.scorer import PairScorer

        return PairScorer.for_system(self._built)

    @cached_property
    def _candidate_linker(self) -> CandidateLinker:
        """The linker of candidates, which is loaded when there first are any."""
        return CandidateLinker(self._built)

    @cached_property
    def _conventions(self) -> Conventions:
        """The typography of the memory that the system was built from."""
        return Conventions.of_memory(self._built)

    def _system(self) -> System:
        """The system with all that has been learnt by now. One call uses one such throughout."""
        return self._built.with_lessons(self._learner.lessons())

    def _recall_messages(
        self, recall: Recall, segments: list[Segment]
    ) -> dict[int, TranslatedText]:
        """The translation of each program's message that the memory has whole, by its number."""
        numbers = [at for at, each in enumerate(segments) if each.is_message]
        texts = [segments[number].text for number in numbers]
        documents = recall.messages(texts, [segments[number].context for number in numbers])
        found = zip(numbers, documents, strict=True)
        return {at: assemble(pieces, self.target_language) for at, pieces in found if pieces}

    def _translate_plain(
        self, system: System, request: Request, consecutive: bool, texts: Sequence[str]
    ) -> list[TranslatedText]:
        """The translation of each text, in which anything in braces is a placeholder."""
        documents = Recall(system, request.terms).cut_texts(texts)
        candidates = None
        if self._engine:
            asker = Asker(self._engine, system, self._candidate_linker, request)
            candidates = asker.ask(documents, consecutive)
        return self._complete(system, documents, request, candidates, self._weights)

    def _complete(
        self,
        system: System,
        documents: list[list[Piece]],
        request: Request,
        candidates: list[list[Candidate]] | None,
        weights: EditingWeights | CombiningWeights,
    ) -> list[TranslatedText]:
        """The documents, once the models have translated each open piece with any candidates."""
        open_pieces = untranslated(documents)
        sources = [piece.source for piece in open_pieces]
        with self._blas.limit(limits=1):  # the batches already keep every core busy
            if candidates is None:
                translations = SentenceTranslator(system).translate(sources, request)
            elif isinstance(weights, CombiningWeights):
                combiner = Combiner(system, self._candidate_linker, weights)
                translations = rebuild_sentences(combiner, sources, candidates, request)
            else:
                editor = Editor(system, self._candidate_linker, self._conventions)
                translations = editor.translate(sources, candidates, request, weights)
        for piece, translation in zip(open_pieces, translations, strict=True):
            piece.translation = translation.unless_under(self._min_confidence)
        return [assemble(pieces, self.target_language) for pieces in documents]

    def _translate_with_warnings(self, texts: list[str], glossary: Glossary | None) -> list[str]:
        """The translation of each text. Its problems are logged."""
        results = self.translate_texts(texts, glossary=glossary)
        for number, result in enumerate(results, 1):
            for warning in result.warnings:
                log.warning("text %d: %s", number, warning)
        return [result.text for result in results]

    def _request(self, glossary: Glossary | None, alternatives: int) -> Request:
        """What a call asks for, checked. Its own glossary comes before the system's."""
        check_alternatives(alternatives)
        if glossary is not None:
            check_glossary(glossary, self.source_language, self.target_language)
        glossaries = [each for each in (glossary, self._built.glossary) if each]
        terms = GlossaryTerms(glossaries) if glossaries else None
        return Request(terms, alternatives, self._threads)


def _segments(
    texts: Sequence[str], contexts: Sequence[MessageContext | str | None] | None
) -> list[Segment]:
    """The texts with their contexts, checked. A string is a context's key."""
    contexts = [None] * len(texts) if contexts is None else contexts
    if len(contexts) != len(texts):
        raise DbicsError(f"there are {len(texts)} texts, but {len(contexts)} contexts")
    segments = []
    for text, context in zip(texts, contexts, strict=True):
        check_is_text(text)
        context = MessageContext(key=context) if isinstance(context, str) else context
        segments.append(Segment(text, context))
    return segments


def check_alternatives(count: int) -> None:
    """Refuse a number of alternatives that is past its limits."""
    if not 0 <= count <= MAX_ALTERNATIVES:
        raise DbicsError(f"alternatives must be from 0 to {MAX_ALTERNATIVES}, not {count}")


def check_min_confidence(value: float) -> None:
    """Refuse a least confidence that is not from 0 to 1."""
    if not 0 <= value <= 1:
        raise DbicsError(f"min-confidence must be from 0 to 1, not {value}")
