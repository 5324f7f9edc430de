"""`rerank`, `rescore` and `tune` for another engine's candidates."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import pyarrow as pa
from upath import UPath

from ...etl.formats.corpora.terms import glossary_files
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.paths import check_not_an_input, resolved
from ...etl.runtime.files.workspace import file_workspace
from ...etl.runtime.runners.local import LocalRunner
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import DecoderTuneSettings
from ..decoding.source_input import input_fingerprints
from ..engines.candidate_features import FEATURE_NAMES
from ..engines.candidate_files import read_candidates
from ..engines.combining import Combiner
from ..engines.engine_weights import CombiningWeights, as_weights, reranking_weights
from ..engines.linked_candidates import CandidateLinker
from ..engines.reranking import Reranker
from ..engines.tuning import tune_combining, tune_reranking
from ..evaluation.tokenisers import bleu_tokenizer
from ..glossaries.glossary import Glossary
from ..learning.learner import Learner
from ..nbest.weights import Weights, write_weights
from ..system.sentence_translator import Request
from ..system.system_files import SystemFiles, system_fingerprints
from ..translator import Translator

log = logging.getLogger(__name__)

_BLOCK_SENTENCES = 100  # that one task takes: about one batch of the decoder
_TUNING_DEFAULTS = {"method": "expected-bleu", "rounds": 5}

_Output = Literal["best", "combined", "features"]  # what a sentence's line holds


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
        counts = self._run("combined" if combine else "best", device, runner)
        if counts["absent"]:
            outcome = "the system translates them alone" if combine else "their lines are blank"
            total = counts["sentences"]
            log.warning(
                "%d of %d sentences have no candidate: %s", counts["absent"], total, outcome
            )
        return counts

    def rescore(self, device: str, runner: Runner | None) -> list[str]:
        """Write the candidates as JSONL, with their features and flaws. Returns the names."""
        self._run("features", device, runner)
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

    def _run(self, output: _Output, device: str, runner: Runner | None) -> dict[str, int]:
        """Write the lines of each block of sentences, and count the sentences."""
        weights = as_weights(self.weights)
        given = {"candidates": self.candidates, "source": self.source, "weights": self.weights}
        files = {role: path for role, path in given.items() if path}
        files |= glossary_files(self.glossary) if self.glossary else {}
        inputs = input_fingerprints(files, []) | system_fingerprints(self.system)
        plan = Manifest(kind="translations", settings={"job": output}, inputs=inputs)

        counts = {"sentences": 0, "absent": 0}
        with (
            file_workspace(self.out, plan, [*files.values(), self.system]) as workspace,
            text_output(self.out) as file,
        ):
            translator = Translator(self.system, threads=1, device=device)  # the runner has threads
            languages = (translator.source_language, translator.target_language)
            glossary = Glossary.read(self.glossary, *languages) if self.glossary else None
            stage = _CandidatesStage(translator, output, glossary, weights)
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


@dataclass(frozen=True)
class _CandidatesStage:
    """The stage from a block of sentences and their candidates to a line for each."""

    translator: Translator
    output: _Output
    glossary: Glossary | None
    weights: Weights | None

    def __call__(self, block: pa.RecordBatch) -> pa.RecordBatch:
        """The lines of a block as `CandidatesJob` cuts it."""
        sources = block["source"].to_pylist()
        candidates = [json.loads(text) for text in block["candidates"].to_pylist()]
        writers = {"best": self._best, "combined": self._combined, "features": self._with_features}
        lines = writers[self.output](sources, candidates)
        return pa.record_batch({"line": [_without_line_breaks(line) for line in lines]})

    def _best(self, sources: list[str], candidates: list[Any]) -> list[str]:
        """Each sentence's best candidate, or nothing if it has none."""
        rankings = self.translator.rerank(
            sources, candidates, weights=self.weights, glossary=self.glossary
        )
        return [ranking[0].text if ranking else "" for ranking in rankings]

    def _combined(self, sources: list[str], candidates: list[Any]) -> list[str]:
        """Each sentence's translation with the help of its candidates."""
        return self.translator.combine(
            sources, candidates, weights=self.weights, glossary=self.glossary
        )

    def _with_features(self, sources: list[str], candidates: list[Any]) -> list[str]:
        """Each sentence as a line of JSON, with its candidates from the engine's best."""
        scored_lists = self.translator.score_candidates(sources, candidates, glossary=self.glossary)
        lines = []
        for source, scored in zip(sources, scored_lists, strict=True):
            records = [each.to_json() for each in scored]
            lines.append(json.dumps({"source": source, "candidates": records}, ensure_ascii=False))
        return lines


def _without_line_breaks(text: str) -> str:
    """A text with a space for each line break, so that no later line shifts."""
    return text.replace("\r\n", " ").replace("\n", " ").replace("\r", " ")
