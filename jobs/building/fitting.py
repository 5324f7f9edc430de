"""Fits a tuned system to the pairs that were held back: its agreement, and then its confidence."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sacrebleu.metrics import CHRF
from upath import UPath

from ...etl.extraction.data_folder import DataFolder
from ...etl.runtime.threads import ordered_map
from ...scoring.agreement.form_model import FormModel
from ...scoring.decoding.rescored_search import SearchResult
from ...scoring.evaluation.tokenisers import build_bleu
from ...scoring.system.agreeing import Agreement
from ...scoring.system.confidence import Confidence
from ...scoring.system.results import TranslatedSentence
from ...scoring.system.search_task import SearchTask
from ...scoring.system.sentence_translator import SentenceTranslator
from ...scoring.system.system import System
from ...scoring.system.system_files import SystemFiles
from ...training.data.row_ranges import sample_pairs

_MARGINS = (3.0, 1.5, 0.75)
_LEAST_GAIN = 0.1  # in BLEU, for which agreement is worth its place
_MOST_PAIRS = 1_000


class _Trial(NamedTuple):
    """Some sentences that have been searched, and their references."""

    translator: SentenceTranslator
    searched: list[tuple[SearchTask, list[SearchResult]]]
    references: list[str]

    def finished(self, agreement: Agreement | None) -> list[TranslatedSentence]:
        """The sentences' translations, with or without agreement."""
        sentences: list[TranslatedSentence] = []
        for task, results in self.searched:
            agreeing = agreement.apply(task, results) if agreement else results
            sentences += self.translator.finish(task, agreeing).values()
        return sentences

    def bleu(self, agreement: Agreement | None, tokenizer: str) -> float:
        """The BLEU of those translations."""
        texts = [sentence.text for sentence in self.finished(agreement)]
        return float(build_bleu(tokenizer, force=True).corpus_score(texts, [self.references]).score)


def fit_system(
    files: SystemFiles,
    dataset: DataFolder,
    pairs: Sequence[tuple[str, str]],
    tokenizer: str,
    forms_folder: UPath,
) -> SystemFiles:
    """A system with its own confidence, and with agreement if that pays on these unseen pairs.

    The model of forms learns from the system's `dataset`, and is written to the `forms_folder`.
    """
    system = System(files)
    trial = _search(system, pairs[:_MOST_PAIRS])
    if not trial.references:
        return files
    agreement = None
    if meanings := system.search.decoder.meanings:
        model = FormModel.learn(sample_pairs(dataset), meanings.fused_targets)
        scores = {margin: trial.bleu(Agreement(model, margin), tokenizer) for margin in _MARGINS}
        margin = max(scores, key=scores.__getitem__)
        if scores[margin] >= trial.bleu(None, tokenizer) + _LEAST_GAIN:
            agreement = Agreement(model, margin)
            model.save(forms_folder)
            files = replace(files, forms=forms_folder, form_margin=margin)

    sentences = trial.finished(agreement)
    chrf = CHRF()
    chrf_scores = [
        chrf.sentence_score(sentence.text, [reference]).score / 100
        for sentence, reference in zip(sentences, trial.references, strict=True)
    ]
    confidence = Confidence.fit([sentence.signs for sentence in sentences], chrf_scores)
    return replace(files, confidence=confidence)


def _search(system: System, pairs: Sequence[tuple[str, str]]) -> _Trial:
    """The trial of a system on those sentences of some pairs that have anything to translate."""
    sentences = [each for pair in pairs for each in system.preprocessor.split_pair(*pair)]
    translator = SentenceTranslator(system)
    _, tasks = translator.prepare([source for source, _ in sentences], terms=None)
    all_results = ordered_map(translator.search, tasks)
    references = [sentences[each.number][1] for task in tasks for each in task.sentences]
    return _Trial(translator, list(zip(tasks, all_results, strict=True)), references)
