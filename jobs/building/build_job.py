"""`build`: from a corpus to a whole system in one folder."""

import logging
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pyarrow as pa

from ...etl.extraction.data_folder import DataFolder
from ...etl.formats.corpora.omissions import describe_omissions
from ...etl.formats.lines.blocks import read_lines
from ...etl.runtime.files.folders import OutputFolder
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.overwriting import takes_overwrite
from ...etl.runtime.files.paths import PathLike, as_path, as_paths, given_paths
from ...schemas.build_settings import BuildSettings
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...scoring.glossaries.glossary import Glossary
from ...scoring.learning.rebuilt import conflicts_reported
from ...scoring.reports.pages import write_page
from ...scoring.system.system_files import GLOSSARY_FILE, SystemFiles
from ...scoring.translator import Translator
from ...training.data.domain import find_domain
from ..experiments.plan import Plan
from ..experiments.planning import ExperimentPlanner
from ..experiments.recipe import Recipe
from ..experiments.sentence_sets import DEFAULT_DEV, SentenceSet, lines_of
from .assessment import Assessment, assess
from .fitting import fit_system
from .held_back import DEV, EVERYTHING, FAMILIARITY, TEST, TRAIN, CorpusParts, split_corpus
from .parsed_dev import ParsedPairs, split_parsed_dev
from .rebuilding import LEARNT_FILES, inherit, with_earlier_patterns
from .recipes import SYSTEM, make_recipe, recipe_record
from .request import BuildRequest
from .steps import later_steps, run_first_step, run_later_steps, without_details_in_the_log
from .traits import CorpusTraits, long_jump

log = logging.getLogger(__name__)

_RECIPE = "recipe.toml"
_REPORT = "report.html"
# Up to this size the held-back pairs are a share worth learning, and learning again is quick.
_MAX_RELEARNT_PAIRS = 20_000


@takes_overwrite
def build(
    corpus: PathLike | Iterable[PathLike] = (),
    *,
    out: PathLike,
    source: PathLike | None = None,
    target: PathLike | None = None,
    trees: PathLike | None = None,
    dev_source: PathLike | None = None,
    dev_target: PathLike | None = None,
    dev_trees: PathLike | None = None,
    text: PathLike | Iterable[PathLike] = (),
    glossary: PathLike | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> Manifest:
    """Learn a system from a corpus, or from its two sides, and write it as the folder `out`.

    `text` is more text in the target language, and the system will always use the `glossary`.
    A system that is in `out` passes on its learnt pairs, and its glossary unless one is given.
    A stopped build resumes when it is called again.
    Other keywords are fields of `BuildSettings`. The manifest's counts have the system's scores.
    """
    files = given_paths(
        source=source,
        target=target,
        trees=trees,
        dev_source=dev_source,
        dev_target=dev_target,
        dev_trees=dev_trees,
    )
    request = BuildRequest(
        corpus=as_paths(corpus),
        files=files,
        texts=as_paths(text),
        glossary=as_path(glossary) if glossary else None,
        settings=BuildSettings().with_overrides(settings),
    ).with_parser_chosen()
    request = with_earlier_patterns(as_path(out), request)
    inherited = inherit(as_path(out), request)
    fingerprints = request.fingerprints() | inherited.fingerprints
    plan = Manifest(kind="system", settings=asdict(request.settings), inputs=fingerprints)
    folder = OutputFolder(as_path(out), plan, request.input_files().values(), LEARNT_FILES)
    finished = folder.finished()
    if finished:
        return finished
    request.check_later_inputs()
    glossary_to_store = request.read_glossary() or inherited.glossary
    new_build = _Build(request, folder, glossary_to_store, runner)
    with folder.building(), without_details_in_the_log():
        return new_build.run()


class _Build:
    """One run of `build`. Its corpus and its jobs' outputs lie in the folder's scratch."""

    def __init__(
        self,
        request: BuildRequest,
        folder: OutputFolder,
        glossary: Glossary | None,
        runner: Runner | None,
    ) -> None:
        self._request = request
        self._folder = folder
        self._runner = runner
        self._given_dev = request.open_dev_set()
        self._glossary = glossary
        self._parts = CorpusParts(folder.scratch / "corpus")
        self._plan = Plan(folder.scratch)

    def run(self) -> Manifest:
        """Learn the system, assess it, and publish the folder."""
        counts = self._read_corpus()
        dev = self._given_dev or self._held_back_dev(counts[DEV])
        parsed_test = None
        if self._request.has_trees:
            dev, parsed_test = split_parsed_dev(dev, self._parts.source(DEV))
        traits = self._find_traits(dev, counts.get(TRAIN, counts["pairs"]))
        planner = self._planner(TRAIN, dev, traits)
        tuned = planner.system_files(SYSTEM, DEFAULT_DEV)
        final = tuned if self._request.has_trees else self._final_system(tuned, dev, traits)
        has_spare_core = self._runner is None and pa.cpu_count() > 1
        run_later_steps(self._plan, later_steps(tuned, final), has_spare_core)

        log.info("scoring the system")
        if not self._request.has_trees:
            tuned = self._fitted(tuned, DataFolder(planner.data), dev)
            final = replace(
                final, forms=tuned.forms, form_margin=tuned.form_margin, confidence=tuned.confidence
            )
        assessment = self._assess(tuned, parsed_test, counts.get(FAMILIARITY, 0))
        return self._publish(final, planner.recipe, counts, assessment)

    def _read_corpus(self) -> dict[str, Any]:
        """Split the corpus into its parts, unless its source is trees, and give its counts."""
        if self._request.has_trees:
            pair_count = sum(1 for _ in read_lines(self._request.files["target"]))
            return {"pairs": pair_count, "left_out": {}}
        needs_dev = self._given_dev is None
        pairs = self._request.read_pairs(self._folder.scratch / "filter", self._runner)
        split = partial(split_corpus, pairs, self._parts, needs_dev)
        counts = self._folder.run_once("reading the corpus", split)
        left_out = describe_omissions(counts["left_out"])
        log.info("read %d pairs; left out %s", counts["pairs"], left_out)
        for_tuning = f"{counts[DEV]} for tuning and " if needs_dev else ""
        log.info("holding back %s%d for scoring", for_tuning, counts[TEST])
        return counts

    def _held_back_dev(self, pair_count: int) -> SentenceSet:
        """The pairs that were held back for tuning, as a dev set."""
        return SentenceSet(
            trees=None,
            source=self._parts.source(DEV),
            references=[self._parts.target(DEV)],
            sentence_count=pair_count,
            raw=self._request.is_raw,
        )

    def _find_traits(self, dev: SentenceSet, pair_count: int) -> CorpusTraits:
        """Run the jobs that no trait affects, and measure the aligned corpus that they give."""
        planner = self._planner(TRAIN, dev, CorpusTraits(pair_count))
        dev_target = planner.sentence_set(DEFAULT_DEV).references[0]
        run_first_step(self._plan)
        dataset = DataFolder(planner.data)
        # Pairs that were held back are a sample of the whole corpus, and single nothing out.
        has_own_dev = self._given_dev is not None
        return CorpusTraits(
            pair_count=pair_count,
            has_domain=has_own_dev and find_domain(dataset, dev_target) is not None,
            long_jump=long_jump(dataset),
        )

    def _planner(self, part: str, dev: SentenceSet, traits: CorpusTraits) -> ExperimentPlanner:
        """The planner of the recipe that learns from this part of the corpus."""
        if self._request.has_trees:
            files = {side: self._request.files[side] for side in ("trees", "target")}
        else:
            files = {"source": self._parts.source(part), "target": self._parts.target(part)}
        recipe = make_recipe(self._request, files, dev, traits)
        return ExperimentPlanner(recipe, self._plan, self._runner, ranks=0)

    def _final_system(
        self, tuned: SystemFiles, dev: SentenceSet, traits: CorpusTraits
    ) -> SystemFiles:
        """Plan the system that is shipped: the tuned one, with all of the corpus in its memory.

        A small corpus's tables and search models learn the held-back pairs too.
        """
        part = EVERYTHING if traits.pair_count <= _MAX_RELEARNT_PAIRS else TRAIN
        planner = self._planner(part, dev, traits)
        return replace(
            tuned,
            tables=planner.phrase_tables(),
            search_models=planner.search_models(planner.recipe.systems[SYSTEM]),
            memory=planner.memory(self._parts.read_pairs()),
        )

    def _fitted(self, system: SystemFiles, dataset: DataFolder, dev: SentenceSet) -> SystemFiles:
        """The system with the agreement and the confidence that suit the pairs it was tuned on."""
        assert dev.source
        pairs = list(zip(lines_of(dev.source), lines_of(dev.references[0]), strict=False))
        forms_folder = self._folder.scratch / "forms"
        return fit_system(system, dataset, pairs, self._request.bleu_tokenizer, forms_folder)

    def _assess(
        self, system: SystemFiles, parsed_test: ParsedPairs | None, familiarity: float
    ) -> Assessment:
        """Translate the held-back pairs with the system that has not seen them, and score that."""
        translator = Translator(system)
        if parsed_test:
            sources = [" ".join(words) for words in parsed_test.trees.words.to_lists()]
            references = parsed_test.references
            results = translator.translate_parsed(parsed_test.trees)
        else:
            sources = list(read_lines(self._parts.source(TEST)))
            references = list(read_lines(self._parts.target(TEST)))
            results = translator.translate_texts(sources)
        translations = [result.text for result in results]
        return assess(sources, translations, references, self._request.bleu_tokenizer, familiarity)

    def _publish(
        self, system: SystemFiles, recipe: Recipe, counts: dict[str, Any], assessment: Assessment
    ) -> Manifest:
        """Put the system, its glossary, its recipe and its report in the folder, and publish it."""
        work = self._folder.work
        counts |= {"system": system.copy_into(work, compact=True), "scores": assessment.scores()}
        if self._glossary is not None:
            self._glossary.save(work / GLOSSARY_FILE)
        with text_output(work / _RECIPE) as file:
            file.write(recipe_record(recipe).encode())
        preprocessing = system.preprocessing()
        write_page(
            work / _REPORT,
            "build.html",
            preprocessing=preprocessing,
            counts=counts,
            assessment=assessment,
            jobs=self._plan.summaries(),
        )
        with conflicts_reported(self._folder.out):
            return self._folder.publish(counts, preprocessing=asdict(preprocessing))
