import os
import re
from pathlib import Path

from dbics.jobs.demonstration.corpus import generate
from dbics.scoring import evaluate
from tests import settings
from tests.processes import succeed
from tests.writing import write


def test_the_tutorials_commands_run_as_written(spacy, tmp_path):
    for seed, (part, size) in enumerate({"train": 500, "dev": 20, "test": 20}.items()):
        pairs = list(generate(size, seed))
        write(tmp_path / f"{part}.zh", "".join(pair.zh for pair in pairs).replace(" ", ""))
        write(tmp_path / f"{part}.en", re.sub(" (?=['.])", "", "".join(x.en for x in pairs)))
        write(tmp_path / f"{part}.nbest", "".join(pair.nbest for pair in pairs))
    write(tmp_path / "engine.en", (tmp_path / "test.en").read_text().replace("the ", "a "))
    (tmp_path / "zh_core_web_sm").symlink_to(spacy["parser_model"])
    page = (settings.ROOT / "docs/tutorial.md").read_text()
    (recipe,), commands = (re.findall(f"```{x}\n(.*?)```", page, re.DOTALL) for x in ("toml", "sh"))
    write(tmp_path / "recipe.toml", recipe)

    path = f"{Path(settings.installed('dbics')).parent}:{os.environ['PATH']}"
    printed = succeed(
        "bash", "-ec", "".join(commands), cwd=tmp_path, env=os.environ | {"PATH": path}
    )
    assert re.search(r"^the doctor bought the \w+ driver's car\.$", printed, re.MULTILINE)
    assert "| tree |" in printed and "behind the best" in printed
    reranked = tmp_path / "reranked.en"  # in the simulated engine's tokens
    write(reranked, re.sub(" (?=['.])", "", reranked.read_text()))
    names = "translated", "combined", "reranked", "exported"
    systems = [tmp_path / f"{name}.en" for name in names]
    for result in evaluate(reference=tmp_path / "test.en", systems=systems, metric="BLEU"):
        assert result.scores["BLEU"].value > 40, result.system
