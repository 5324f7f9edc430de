"""Real outputs of engines, each with a memory. Settings come from a set's first 40% of lines."""

import json
from pathlib import Path
from typing import NamedTuple

from benchmarks.translation import built, file, system
from tests import settings
from tests.plain import files

CHOOSING_SHARE = 0.4


class Output(NamedTuple):
    """One engine's translations of some of a set's lines."""

    engine: str
    sources: list[str]
    candidates: list[list]
    references: list[str]
    ratings: list[str]  # people's, from 0 to 100, or NA

    @property
    def texts(self):
        return [candidates[0]["text"] for candidates in self.candidates]

    def parts(self):
        """The lines for choosing settings, and those for reporting."""
        cut = int(CHOOSING_SHARE * len(self.candidates))
        return [
            Output(self.engine, *(column[lines] for column in self[1:]))
            for lines in (slice(cut), slice(cut, len(self.candidates)))
        ]


class EngineSet(NamedTuple):
    name: str
    system: Path
    outputs: list[Output]


def read_lists(path):
    """The sources of a file of candidates, and the candidates of each."""
    records = [json.loads(line) for line in files.lines(path)]
    return [each["source"] for each in records], [each["candidates"] for each in records]


def engine_sets(work):
    """Each set, with a quick system that is built from its memory if it is missing."""
    for folder in sorted((settings.data() / "engines").iterdir()):
        _, source, target = folder.name.split("-")
        sides = {"source": folder / f"train.{source}.gz", "target": folder / f"train.{target}.gz"}
        languages = {"source_language": source, "target_language": target}
        quick = built(work / "systems" / folder.name, **sides, **languages, effort="quick")
        test = [list(files.lines(folder / f"test.{language}")) for language in (source, target)]
        outputs = []
        for path in sorted(folder.glob("engine.*")):
            engine = path.stem.removeprefix("engine.")
            outputs.append(_output(engine, *test, _plain(path), folder / f"ratings.{engine}"))
        yield EngineSet(folder.name, quick, outputs)

    test = [list(files.lines(file(f"test.{language}"))) for language in ("en", "fr")]
    llm = _output("llm", *test, _plain(file("test.llm.fr")))
    t5 = _output("t5-small", *test, read_lists(file("test.t5.jsonl"))[1])
    yield EngineSet("en-fr", system(work, "quick"), [llm, t5])


def _plain(path):
    return [[{"text": line}] for line in files.lines(path)]


def _output(engine, sources, references, candidates, ratings=None):
    is_rated = ratings and ratings.exists()
    scores = list(files.lines(ratings)) if is_rated else ["NA"] * len(candidates)
    return Output(engine, sources, candidates, references, scores)
