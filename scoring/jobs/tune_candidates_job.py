"""`tune` for another engine's candidates: the weights to rerank them by, or to combine them by."""

import logging
from typing import Any, NamedTuple

from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.settings import DecoderTuneSettings
from ..engines.calibration import choose_weights
from ..engines.candidate_files import read_candidates
from ..engines.candidates import Candidate
from ..engines.combining import Combiner
from ..engines.editing import Editor
from ..engines.edits.conventions import Conventions
from ..engines.engine_weights import CombiningWeights, improving_weights, reranking_weights
from ..engines.linked_candidates import CandidateLinker
from ..engines.reranking import Reranker
from ..engines.tuning import tune_combining, tune_reranking
from ..evaluation.bleu import References
from ..evaluation.tokenisers import bleu_tokenizer
from ..learning.learner import Learner
from ..nbest.weights import Weights, write_weights
from ..system.sentence_translator import Request
from ..system.system import System
from .candidates_job import CandidateFiles
from .tuning_input import TuningInput

log = logging.getLogger(__name__)

_DEFAULTS = {"method": "expected-bleu", "rounds": 5}


class _LoadedCandidates(NamedTuple):
    """A development set's candidates, with the system that will judge them."""

    system: System
    sources: list[str]
    candidates: list[list[Candidate]]
    settings: DecoderTuneSettings


def tune_for_reranking(
    files: CandidateFiles, dev: TuningInput, out: UPath, overrides: dict[str, Any]
) -> Weights:
    """Write and return the weights by which `rerank` chooses among candidates."""
    system, sources, candidates, settings = _load(files, dev, overrides)
    start = reranking_weights(dev.initial_weights or None)
    scored = Reranker(system, CandidateLinker(system)).score(sources, candidates, Request())
    weights = tune_reranking(scored, dev.references, start, settings)
    write_weights(out, weights)
    return weights


def tune_for_combining(
    files: CandidateFiles, dev: TuningInput, out: UPath, overrides: dict[str, Any]
) -> Weights:
    """Write and return the weights by which `rerank --combine` edits or rebuilds candidates.

    The choice between the two is made first, since tuned weights flatter their own dev set.
    """
    system, sources, candidates, settings = _load(files, dev, overrides)
    start = improving_weights(dev.initial_weights or None)
    rebuilding = start if isinstance(start, CombiningWeights) else CombiningWeights()
    linker = CandidateLinker(system)
    editor = Editor(system, linker, Conventions.of_memory(system))
    references = References(dev.references, settings.tokenize)
    chosen = choose_weights(editor, sources, candidates, references, rebuilding)
    if isinstance(chosen, CombiningWeights):
        log.info("rebuilding the engine's sentences beats editing them")
        combiner = Combiner(system, linker, chosen)
        chosen = tune_combining(combiner, sources, candidates, dev.references, settings)
    else:
        log.info("the engine's sentences are only edited, with a threshold of %g", chosen.threshold)
    weights = chosen.joined()
    write_weights(out, weights)
    return weights


def _load(files: CandidateFiles, dev: TuningInput, overrides: dict[str, Any]) -> _LoadedCandidates:
    """Read the candidates, and open the system with its learnt pairs."""
    lists = list(read_candidates(files.candidates, files.source))
    if len(lists) != len(dev.references):
        raise DbicsError(
            f"{files.candidates} has {len(lists)} sentences, "
            f"and there are {len(dev.references)} references"
        )
    if not lists:
        raise DbicsError(f"nothing to tune: {files.candidates} has no sentences")
    built = System.open(files.system, device="auto")
    built.load()
    tokenizer = bleu_tokenizer(built.target_language, tokenized=False)
    defaults = _DEFAULTS | {"tokenize": tokenizer}
    return _LoadedCandidates(
        system=built.with_lessons(Learner(built).lessons()),
        sources=[each.source for each in lists],
        candidates=[each.candidates for each in lists],
        settings=DecoderTuneSettings().with_overrides(defaults | overrides),
    )
