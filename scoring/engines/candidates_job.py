"""`rerank`, `rescore` and `tune` for another engine's candidates."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
from upath import UPath

from ...etl.corpora.terms import glossary_files
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.paths import check_not_an_input, resolved
from ...etl.runtime.files.workspace import file_workspace
from ...etl.runtime.runners.local import LocalRunner
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import DecoderTuneSettings
from ..glossaries.glossary import Glossary
from ..inputs import input_fingerprints
from ..learning.learner import Learner
from ..nbest.weights import Weights, write_weights
from ..tokenisers import bleu_tokenizer
from ..translation.sentence_translator import Request
from ..translation.system_files import SystemFiles, system_fingerprints
from ..translation.translator import Translator
from .candidate_features import FEATURE_NAMES
from .candidate_files import read_candidates
from .candidates import as_candidates
from .combining import Combiner
from .engine_weights import CombiningWeights, as_weights, reranking_weights
from .linked_candidates import CandidateLinker
from .reranking import Reranker
from .tuning import tune_combining, tune_reranking

log = logging.getLogger(__name__)

_BLOCK_SENTENCES = 100  # that one task takes: about one batch of the decoder
_TUNING_DEFAULTS = {"method": "expected-bleu", "rounds": 5}


@dataclass(frozen=True, kw_only=True)
class CandidatesJob:
    """The files of a job on candidates. `source` goes with candidates in plain text."""

    system: UPath
    candidates: UPath
    out: UPath
    source: UPath | None = None
    weights: UPath | None = None
    glossary: UPath | None = None

    def rerank(self, combine: bool, device: str, runner: Runner | None) -> dict[str, int]:
        """Write a line for each sentence: its best candidate, or with `combine` a translation."""
        weights = as_weights(self.weights)
        counts = self._run(_combined if combine else _best, weights, device, runner)
        if counts["absent"]:
            outcome = "the system translates them alone" if combine else "their lines are blank"
            total = counts["sentences"]
            log.warning(
                "%d of %d sentences have no candidate: %s", counts["absent"], total, outcome
            )
        return counts

    def rescore(self, device: str, runner: Runner | None) -> list[str]:
        """Write the candidates as JSONL, with their features and flaws. Returns the names."""
        self._run(_with_features, None, device, runner)
        return list(FEATURE_NAMES)

    def tune(
        self, references: Sequence[Sequence[str]], combine: bool, overrides: dict[str, Any]
    ) -> Weights:
        """Write weights for reranking or for combining, and return them."""
        check_not_an_input(self.out, [self.system])
        lists = list(read_candidates(self.candidates, self.source))
        if len(lists) != len(references):
            raise DbicsError(
                f"{self.candidates} has {len(lists)} sentences, "
                f"and there are {len(references)} references"
            )
        start = as_weights(self.weights)
        sources = [each.source for each in lists]
        candidates = [each.candidates for each in lists]
        files = SystemFiles.open(resolved(self.system))
        sentences = Learner(files, device="auto").current().sentences
        linker = CandidateLinker(files, sentences.finisher)
        tokenizer = bleu_tokenizer(sentences.preprocessing.target_language, tokenized=False)
        defaults = _TUNING_DEFAULTS | {"tokenize": tokenizer}
        settings = DecoderTuneSettings().with_overrides(defaults | overrides)
        if combine:
            combiner = Combiner(sentences, linker, CombiningWeights.from_joined(start))
            weights = tune_combining(combiner, sources, candidates, references, settings).joined()
        else:
            start = reranking_weights(start)
            scored = Reranker(sentences, linker).score(sources, candidates, Request())
            weights = tune_reranking(scored, references, start, settings)
        write_weights(self.out, weights)
        return weights

    def _run(
        self, to_lines: "_ToLines", weights: Weights | None, device: str, runner: Runner | None
    ) -> dict[str, int]:
        """Write the lines of each block of sentences, and count the sentences."""
        given = {"candidates": self.candidates, "source": self.source, "weights": self.weights}
        files = {role: path for role, path in given.items() if path}
        files |= glossary_files(self.glossary) if self.glossary else {}
        inputs = input_fingerprints(files, []) | system_fingerprints(self.system)
        plan = Manifest(kind="translations", settings={"job": to_lines.__name__}, inputs=inputs)

        counts = {"sentences": 0, "absent": 0}
        with (
            file_workspace(self.out, plan, [*files.values(), self.system]) as workspace,
            text_output(self.out) as file,
        ):
            translator = Translator(self.system, threads=1, device=device)  # the runner has threads
            languages = (translator.source_language, translator.target_language)
            glossary = Glossary.read(self.glossary, *languages) if self.glossary else None
            stage = partial(_run_stage, partial(to_lines, translator, glossary, weights))
            blocks = self._blocks(counts)
            for result in (runner or LocalRunner()).stream(stage, blocks, workspace.scratch):
                file.write("".join(f"{line}\n" for line in result["line"].to_pylist()).encode())
        return counts

    def _blocks(self, counts: dict[str, int]) -> Iterator[pa.RecordBatch]:
        """The sentences in batches, with their candidates as JSON. They are counted as they go."""
        lists = read_candidates(self.candidates, self.source)
        while block := list(islice(lists, _BLOCK_SENTENCES)):
            counts["sentences"] += len(block)
            counts["absent"] += sum(not each.candidates for each in block)
            sources = [each.source for each in block]
            candidates = [json.dumps(each.candidates) for each in block]
            yield pa.record_batch({"source": sources, "candidates": candidates})


_ToLines = Callable[[Translator, Glossary | None, Weights | None, list[str], list[Any]], list[str]]


def _run_stage(
    to_lines: Callable[[list[str], list[Any]], list[str]], block: pa.RecordBatch
) -> pa.RecordBatch:
    """The stage from sentences and their candidates to a line for each."""
    candidates = [as_candidates(json.loads(text)) for text in block["candidates"].to_pylist()]
    lines = to_lines(block["source"].to_pylist(), candidates)
    return pa.record_batch({"line": [_on_one_line(line) for line in lines]})


def _on_one_line(text: str) -> str:
    """A text with a space for each line break, so that no later line shifts."""
    return text.replace("\r\n", " ").replace("\n", " ").replace("\r", " ")


def _best(
    translator: Translator,
    glossary: Glossary | None,
    weights: Weights | None,
    sources: list[str],
    candidates: list[Any],
) -> list[str]:
    """Each sentence's best candidate, or nothing if it has none."""
    rankings = translator.rerank(sources, candidates, weights=weights, glossary=glossary)
    return [ranking[0].text if ranking else "" for ranking in rankings]


def _combined(
    translator: Translator,
    glossary: Glossary | None,
    weights: Weights | None,
    sources: list[str],
    candidates: list[Any],
) -> list[str]:
    """Each sentence's translation with the help of its candidates."""
    return translator.combine(sources, candidates, weights=weights, glossary=glossary)


def _with_features(
    translator: Translator,
    glossary: Glossary | None,
    weights: Weights | None,
    sources: list[str],
    candidates: list[Any],
) -> list[str]:
    """Each sentence as a line of JSON, with its candidates from the engine's best."""
    scored_lists = translator.score_candidates(sources, candidates, glossary=glossary)
    lines = []
    for source, scored in zip(sources, scored_lists, strict=True):
        records = [each.to_json() for each in scored]
        lines.append(json.dumps({"source": source, "candidates": records}, ensure_ascii=False))
    return lines
