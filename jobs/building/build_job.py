"""`build`: from a corpus to a whole system in one folder."""

import logging
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from upath import UPath

from ...etl.extraction.data_folder import DataFolder
from ...etl.formats.corpora.omissions import describe_omissions
from ...etl.formats.lines.blocks import read_lines
from ...etl.runtime.files.folders import OutputFolder
from ...etl.runtime.files.outputs import copy_path
from ...etl.runtime.files.paths import PathLike, as_path, as_paths, given_paths, resolved
from ...schemas.build_settings import BuildSettings
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.sentences import Trees
from ...scoring.glossaries.glossary import Glossary
from ...scoring.nbest.sources import SourceSentences
from ...scoring.reports.build_report import REPORT_PAGE, Assessment, write_build_report
from ...scoring.system.system_files import LEARNT_LOCK, LEARNT_PAIRS, SystemFiles
from ...scoring.translator import Translator
from ...training.data.domain import find_domain
from ..experiments.planning import ExperimentPlanner
from ..experiments.recipe import read_recipe
from ..experiments.stages import Stages
from .assessment import HeldBackPairs, assess
from .held_back import DEV, EVERYTHING, TEST, TRAIN, CorpusParts, split_corpus
from .progress import run_first_stages, run_with_time_left, without_steps_in_the_log
from .rebuilding import check_learnt_languages, learning_paused
from .recipes import SYSTEM, RecipeFiles, write_recipe
from .request import BuildRequest
from .traits import CorpusTraits, bears_pruning, long_jump

log = logging.getLogger(__name__)

_RECIPE = "recipe.toml"
_GLOSSARY = "glossary.parquet"
# Up to this size the held-back pairs are a share worth learning, and learning again is quick.
_MAX_RELEARNT_PAIRS = 20_000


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
    plan = Manifest(kind="system", settings=asdict(request.settings), inputs=request.fingerprints())
    inputs = request.input_files().values()
    folder = OutputFolder(as_path(out), plan, inputs, kept=[LEARNT_PAIRS, LEARNT_LOCK])
    check_learnt_languages(folder.out, request.settings)
    finished = folder.finished()
    if finished:
        return finished
    request.check_later_inputs()
    with folder.building():
        return _Build(request, folder, runner).run()


class _Build:
    """One run of `build`. Its corpus, recipes and stages lie in the unfinished folder's scratch."""

    def __init__(self, request: BuildRequest, folder: OutputFolder, runner: Runner | None) -> None:
        self._request = request
        self._folder = folder
        self._runner = runner
        self._parts = CorpusParts(folder.scratch / "corpus")
        self._stages = Stages(folder.scratch)

    def run(self) -> Manifest:
        """Learn the system, assess it, and publish the folder."""
        glossary = self._store_glossary()
        counts = self._read_corpus()
        traits = self._find_traits(counts.get(TRAIN, counts["pairs"]))
        planner = self._plan(TRAIN, traits)
        tuned = planner.system_files(SYSTEM)
        final = tuned if self._request.has_trees else self._final_system(tuned, planner, traits)
        is_local = self._runner is None
        run_with_time_left(self._stages.planned(), counts["source_bytes"], is_local)

        log.info("scoring the system")
        assessment = self._assess(tuned)
        final = replace(final, glossary=glossary)
        work = self._folder.work
        counts |= {"system": final.copy_into(work, compact=True), "scores": assessment.scores()}
        copy_path(self._folder.scratch / f"{TRAIN}.toml", work / _RECIPE)
        preprocessing = final.preprocessing()
        stages = self._stages.summaries()
        write_build_report(work / REPORT_PAGE, preprocessing, counts, assessment, stages)
        with learning_paused(self._folder.out):
            return self._folder.publish(counts, preprocessing=asdict(preprocessing))

    def _store_glossary(self) -> UPath | None:
        """Read the glossary, if there is one, into the scratch folder. A fault stops the build."""
        if self._request.glossary is None:
            return None
        settings = self._request.settings
        languages = (settings.source_language, settings.target_language)
        glossary = Glossary.read(self._request.glossary, *languages)
        log.info("read %d glossary terms", len(glossary))
        path = self._folder.scratch / _GLOSSARY
        glossary.save(path)
        return path

    def _read_corpus(self) -> dict[str, Any]:
        """Split the corpus into its parts, unless its source is trees, and give its counts."""
        if self._request.has_trees:
            # The target's size stands in for the source's, which the trees' own would overstate.
            lengths = list(map(len, read_lines(self._request.files["target"])))
            return {"pairs": len(lengths), "left_out": {}, "source_bytes": sum(lengths)}
        needs_dev = "dev_target" not in self._request.files
        pairs = self._request.read_pairs(self._folder.scratch / "filter", self._runner)
        split = partial(split_corpus, pairs, self._parts, needs_dev)
        counts = self._folder.run_once("reading the corpus", split)
        left_out = describe_omissions(counts["left_out"])
        log.info("read %d pairs; left out %s", counts["pairs"], left_out)
        for_tuning = f"{counts[DEV]} for tuning and " if needs_dev else ""
        log.info("holding back %s%d for scoring", for_tuning, counts[TEST])
        return counts

    def _find_traits(self, pair_count: int) -> CorpusTraits:
        """Run the stages that no trait affects, and measure the aligned corpus that they give."""
        planner = self._plan(TRAIN, CorpusTraits(pair_count))
        run_first_stages(self._stages.planned())
        dataset = DataFolder(planner.data)
        dev_target = planner.sets[DEV].references[0]
        # Pairs that were held back are a sample of the whole corpus, and single nothing out.
        has_own_dev = "dev_target" in self._request.files
        scratch = self._folder.scratch / "pruning"
        with without_steps_in_the_log():
            return CorpusTraits(
                pair_count=pair_count,
                has_domain=has_own_dev and find_domain(dataset, dev_target) is not None,
                long_jump=long_jump(dataset),
                bears_pruning=bears_pruning(dataset, dev_target, scratch, self._runner),
            )

    def _plan(self, part: str, traits: CorpusTraits) -> ExperimentPlanner:
        """Write the recipe that learns from this part of the corpus, and give its planner."""
        given = {flag: resolved(path) for flag, path in self._request.files.items()}
        if self._request.has_trees:
            corpus = {"trees": given["trees"], "target": given["target"]}
            dev = {"trees": given["dev_trees"]}
        else:
            corpus = {"source": self._parts.source(part), "target": self._parts.target(part)}
            dev = {"source": given.get("dev_source", self._parts.source(DEV))}
        dev["reference"] = given.get("dev_target", self._parts.target(DEV))
        held_back = {"source": self._parts.source(TEST), "reference": self._parts.target(TEST)}
        test = dev if self._request.has_trees else held_back
        texts = [resolved(path) for path in self._request.texts]
        path = self._folder.scratch / f"{part}.toml"
        files = RecipeFiles(corpus=corpus, dev=dev, test=test, texts=texts)
        write_recipe(path, files, self._request.settings, traits)
        return ExperimentPlanner(read_recipe(path), self._stages, self._runner, ranks=0)

    def _final_system(
        self, tuned: SystemFiles, planner: ExperimentPlanner, traits: CorpusTraits
    ) -> SystemFiles:
        """Plan the system that is shipped: the tuned one, with all of the corpus in its memory.

        A small corpus's tables and search models learn the held-back pairs too.
        """
        if traits.pair_count <= _MAX_RELEARNT_PAIRS:
            planner = self._plan(EVERYTHING, traits)
            tables, search_models = planner.search_files(planner.recipe.systems[SYSTEM])
            tuned = replace(tuned, tables=tables, search_models=search_models)
        return replace(tuned, memory=planner.memory(self._parts.open_as_read()))

    def _assess(self, system: SystemFiles) -> Assessment:
        """Translate the held-back pairs with the system that has not seen them, and score that.

        With given trees nothing is held back, and the dev set serves.
        """
        translator = Translator(system)
        if self._request.has_trees:
            table = SourceSentences.read(self._request.files["dev_trees"], None).table
            sources = [" ".join(words) for words in table["source"].to_pylist()]
            references = self._request.files["dev_target"]
            results = translator.translate_parsed(Trees.from_arrow(table))
            translations = [result.text for result in results]
        else:
            sources = list(read_lines(self._parts.source(TEST)))
            references = self._parts.target(TEST)
            translations = translator.translate(sources)
        settings = self._request.settings
        return assess(
            HeldBackPairs(sources, list(read_lines(references))),
            translations,
            settings.target_language,
            tokenized=settings.tokenized or self._request.has_trees,
        )
