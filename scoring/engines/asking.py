"""Asks a live engine for the candidates of the sentences that the memory lacks.

Most engines get the sentences alone. An LLM also gets their context, and its answers are checked:
one with a flaw is asked for once more, and is then mended or dropped.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...etl.writing.segmentation.layout import is_one_paragraph
from ..system.pieces import Piece, untranslated
from ..system.search_task import SearchTask
from ..system.sentence_translator import Request, SentenceTranslator
from ..system.system import System
from .candidates import Candidate, Engine, as_candidate_lists
from .chatter import without_chatter
from .flaws import CHATTER, LOST_TERM, WRONG_SPAN
from .linked_candidates import CandidateLinker
from .questions import Answer, PromptedEngine, Question

_CLOSE_SIMILARITY = 0.75  # of a match that is shown, since a distant one misleads a model
_CONTEXT_CHARACTERS = 300  # of the sentence on each side
_MENDABLE_FLAWS = frozenset([WRONG_SPAN, LOST_TERM])  # which the system puts right in any candidate


class _Checked(NamedTuple):
    """An answer's text, and its flaws."""

    text: str
    flaws: list[str]


class _Verdict(NamedTuple):
    """What is kept of a sentence's answers, and why if that is not one as it came."""

    candidates: list[Candidate]
    problem: str = ""


@dataclass(frozen=True)
class Asker:
    """One call's use of an engine."""

    engine: Engine
    system: System
    linker: CandidateLinker
    request: Request

    def ask(self, documents: list[list[Piece]], consecutive: bool) -> list[list[Candidate]]:
        """The candidates of each untranslated piece. A piece is told of any problem with them.

        Only `consecutive` documents are one another's context.
        """
        pieces = untranslated(documents)
        sources = [piece.source for piece in pieces]
        if not sources:
            return []
        if not isinstance(self.engine, PromptedEngine):
            given = as_candidate_lists(self.engine(sources), len(sources))
            for piece, candidates in zip(pieces, given, strict=True):
                piece.engine_problem = "" if candidates else _fallback("the engine gave no answer")
            return given

        _, tasks = SentenceTranslator(self.system).prepare(sources, self.request.terms)
        passages = [[piece for each in documents for piece in each]] if consecutive else documents
        questions = self._questions(tasks, list(_neighbours(passages)))
        verdicts = self._verdicts(self.engine, questions, tasks)
        lists: list[list[Candidate]] = [[] for _ in pieces]
        for number, verdict in verdicts.items():
            lists[number] = verdict.candidates
            pieces[number].engine_problem = verdict.problem
        return lists

    def _questions(
        self, tasks: Sequence[SearchTask], neighbours: Sequence[tuple[str, str]]
    ) -> dict[int, Question]:
        """The question for each sentence that has something to translate, by its number."""
        sentences = [sentence for task in tasks for sentence in task.sentences]
        lines = [sentence.line for sentence in sentences]
        matches = self.system.memory.near_matches(lines, _CLOSE_SIMILARITY)
        questions = {}
        for row, sentence in enumerate(sentences):
            before, after = neighbours[sentence.number]
            own_matches = [matches[row]] if row in matches else []
            terms = sentence.source.terms
            questions[sentence.number] = Question(sentence.line, before, after, terms, own_matches)
        return questions

    def _verdicts(
        self, engine: PromptedEngine, questions: dict[int, Question], tasks: Sequence[SearchTask]
    ) -> dict[int, _Verdict]:
        """Ask each question, and once more if its answer has a flaw."""
        answers = _answers(engine, questions)
        first = self._check_answers(answers, tasks)
        repeated = {  # without the neighbours, which a model may have translated too
            number: questions[number]._replace(before="", after="", rejected=text, flaws=flaws)
            for number, (text, flaws) in first.items()
            if flaws
        }
        second = self._check_answers(_answers(engine, repeated), tasks)

        verdicts = {}
        for number, answer in answers.items():
            if answer.failure:
                cause = f"the engine gave no answer ({answer.failure})"
            else:
                cause = _flawed(second.get(number, first[number]).flaws)
            verdicts[number] = _Verdict([], _fallback(cause))
        for checked in (first, second):
            verdicts |= self._usable(checked, questions, tasks)
        return verdicts

    def _usable(
        self,
        checked: dict[int, _Checked],
        questions: dict[int, Question],
        tasks: Sequence[SearchTask],
    ) -> dict[int, _Verdict]:
        """The verdict on each answer that is flawless or can be mended."""
        verdicts = {}
        stripped = {}
        for number, (text, flaws) in checked.items():
            if flaws:
                stripped[number] = without_chatter(questions[number].sentence, text)
            else:
                verdicts[number] = _Verdict([Candidate(text)])
        for number, (text, flaws) in self._check(stripped, tasks).items():
            if _MENDABLE_FLAWS.issuperset(flaws):
                problem = f"{_flawed(checked[number].flaws)}, and is mended"
                verdicts[number] = _Verdict([Candidate(text)], problem)
        return verdicts

    def _check_answers(
        self, answers: dict[int, Answer], tasks: Sequence[SearchTask]
    ) -> dict[int, _Checked]:
        """Each answer that was given, with its flaws."""
        given = {number: answer for number, answer in answers.items() if not answer.failure}
        checked = self._check({number: answer.text for number, answer in given.items()}, tasks)
        for number, answer in given.items():
            if answer.flaw:
                checked[number] = _Checked(answer.text, [answer.flaw])
        return checked

    def _check(self, texts: Mapping[int, str], tasks: Sequence[SearchTask]) -> dict[int, _Checked]:
        """Some of the sentences' answers with their distinct flaws, by the sentences' numbers."""
        if not texts:
            return {}
        numbers = range(tasks[-1].sentences[-1].number + 1)
        candidates = [[Candidate(texts[number])] if number in texts else [] for number in numbers]
        checked = {}
        for task in tasks:
            lists = self.linker.link(task, candidates)
            for sentence, linked in zip(task.sentences, lists, strict=True):
                for each in linked.candidates:
                    text = each.candidate.text
                    flaws = each.flaws if is_one_paragraph(text) else [*each.flaws, CHATTER]
                    checked[sentence.number] = _Checked(text, list(dict.fromkeys(flaws)))
        return checked


def _neighbours(passages: Sequence[list[Piece]]) -> Iterator[tuple[str, str]]:
    """The text before and the text after each untranslated piece, within its own passage."""
    for passage in passages:
        pieces = [piece for piece in passage if piece.source]
        texts = ["", *(piece.source for piece in pieces), ""]
        for piece, before, after in zip(pieces, texts, texts[2:], strict=False):
            if piece.translation is None:
                yield before[-_CONTEXT_CHARACTERS:], after[:_CONTEXT_CHARACTERS]


def _answers(engine: PromptedEngine, questions: Mapping[int, Question]) -> dict[int, Answer]:
    """The answer to each question, by its number."""
    return dict(zip(questions, engine.answer(list(questions.values())), strict=True))


def _fallback(cause: str) -> str:
    """The problem of a sentence for which no answer can be used."""
    return f"{cause}, so the translation is the system's own"


def _flawed(flaws: list[str]) -> str:
    """The start of the problem of a sentence whose answer has these flaws."""
    return f"the engine's answer was flawed ({'; '.join(flaws)})"
