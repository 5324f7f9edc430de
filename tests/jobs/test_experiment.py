import json
import os
import shutil
import socket
from dataclasses import replace

import numpy as np
import pytest
from upath import UPath

from dbics.jobs import experiment
from dbics.jobs.experiments import job_kinds
from dbics.jobs.experiments.exporting import has_moses_escapes
from dbics.jobs.experiments.recipe import read_recipe
from dbics.jobs.launching.deepspeed_launch import launcher_command, rank_devices
from dbics.schemas import DbicsError, InputError
from dbics.schemas.models import MODELS
from dbics.scoring import evaluate
from tests import writing
from tests.plain import files
from tests.settings import ROOT
from tests.writing import write

RECIPE = """
[tuning]
runs = 2
restarts = 1
rounds = 2

[corpus]
trees = "0.conllu"
target = "0.en"
alignment = "0.align"

[sets.dev]
trees = "1.conllu"
reference = "1.en"
nbest = "1.nbest"

[sets.test]
trees = "2.conllu"
reference = ["2.en"]
nbest = "2.nbest"

[models.small]
model = "dbicsnnlm"
history_width = 16
predicted_width = 32
hidden_width = 32
batch_units = 128

[systems.given]
tune = false

[systems."+ tree"]
rescore = ["small"]

[systems.decoded]
search = ["lm"]
rescore = ["small"]
nbest_size = 20
pop_limit = 50

[tables.Main]
systems = ["given", "+ tree", "decoded"]
rivals = ["given"]
"""

WITHOUT_TREES = """
tuning = {runs = 1, restarts = 1, rounds = 2}
search = {pop_limit = 50, nbest_size = 20}

[corpus]
parser = "none"
source = "0.zh"
target = "0.en"
alignment = "0.align"

[sets.dev]
source = "1.zh"
reference = "1.en"
nbest = "1.nbest"

[sets.test]
source = "2.zh"
reference = "2.en"
nbest = "2.nbest"

[systems.given]
tune = false

[systems.decoded]
search = ["lm"]
rescore = ["osm"]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiment")
    for seed, pairs in enumerate([2500, 60, 80]):
        writing.generated(folder, pairs, seed)
    return folder


@pytest.fixture(scope="module")
def results(folder):
    return experiment(write(folder / "recipe.toml", RECIPE), out=folder / "out")


def waiting(folder, recipe):
    plan = experiment(write(folder / "other.toml", recipe), out=folder / "out", dry_run=True)
    return [job["label"] for job in plan["stages"] if job["seconds"] is None]


def test_a_score_is_the_mean_of_its_runs_translations(results, folder):
    (table,) = results["tables"]
    for system, (bleu, ter) in table["rows"].items():
        runs = sorted((folder / "out/systems" / system).glob("test.*.txt"))
        found = evaluate(reference=folder / "2.en", systems=runs, metric=["BLEU", "TER"])
        means = np.mean([[score.value for score in run.scores.values()] for run in found], axis=0)
        assert [bleu["value"], ter["value"]] == pytest.approx(means) and len(runs) == 2
        assert bleu["marks"] == ("" if system == "given" else "†*")
    assert json.loads((folder / "out/results.json").read_text()) == results
    assert f"| {bleu['value']:.2f}†\\* ± " in (folder / "out/tables.md").read_text()
    assert (folder / "out/models/small/manifest.json").is_file()


def test_the_decoders_runs_differ(results, folder):
    weights = {path.read_text() for path in folder.glob("out/systems/decoded/*.search.weights")}
    assert len(weights) == 2


def test_it_warns_of_test_sentences_in_the_corpus(results, folder):
    seen = {side: set(files.lines(folder / f"0.{side}")) for side in ("zh", "en")}
    zh, en = (sum(x in seen[side] for x in files.lines(folder / f"1.{side}")) for side in seen)
    found = f"the training text holds the source of {zh} and a reference of {en}."
    assert results["warnings"] == [f"Of the 60 sentences of dev, {found}"]


def test_only_new_work_is_done(results, folder, tmp_path):
    assert waiting(folder, RECIPE) == []
    added = waiting(folder, RECIPE + '[systems.more]\nrescore = ["osm", "small"]\n')
    assert [label for label in added if "more" not in label] == ["train osm"]
    changed = waiting(folder, RECIPE.replace("batch_units = 128", "batch_units = 100"))
    assert "train small" in changed and not any("search" in label for label in changed)

    moved = shutil.copytree(folder, tmp_path / "moved", symlinks=True)
    assert experiment(moved / "recipe.toml", out=moved / "out") == results
    write(moved / "2.en", (moved / "2.en").read_text().replace("car", "van"))
    assert {label.split()[0] for label in waiting(moved, RECIPE)} == {"check", "score", "compare"}


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("[tuning]", "[tunning]", ":2: tunning: unknown key 'tunning' .did you mean tuning"),
        ("runs = 2", "runs = 0", ":3: tuning.runs: runs must be from 1"),
        ("runs = 2", "runs = two", ":3: malformed TOML"),
        ('"0.en"', '"0.eng"', r":9: corpus.target: \S+0.eng: no such file .did you mean 0.en"),
        ('"0.en"', '"."', "is not a file"),
        ('"0.en"', '"$UNSET/0.en"', "is its variable set"),
        ('["2.en"]', '["1.en"]', r":17: sets.test: the numbers of sentences differ"),
        ('nbest = "2.nbest"', "", "a system without a search needs an nbest"),
        ("[corpus]", '[corpus]\nparser = "none"', ":7: corpus: .* give its source and no trees"),
        ("[sets.dev]", "[sets.devel]", "unknown set to tune on: 'dev' .did you mean devel"),
        ("hidden_width", "hiden_width", ":26: models.small.hiden_width: .* mean hidden_width"),
        ("batch_units", "order", "order is for lm"),
        ("batch_units", "deepspeed", "give it as --deepspeed"),
        ('search = ["lm"]', 'search = ["ml", "lm"]', ":36: systems.decoded.search: unknown name"),
        ('search = ["lm"]', 'search = ["best"]', "list it under rescore"),
        ("tune = false", 'tune = "no"', ":30: systems.given.tune: expected true or false"),
        ("systems.given]", 'systems."../given"]', "it must do as a file's name"),
        ('rivals = ["given"]', 'rivals = ["gven"]', "did you mean given"),
    ],
)
def test_a_faulty_recipe_is_refused_before_any_work(folder, tmp_path, right, wrong, message):
    with pytest.raises(InputError, match=message):
        experiment(write(folder / "faulty.toml", RECIPE.replace(right, wrong)), out=tmp_path)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "value",
    ["[" * 3000, "{" + "a." * 3000 + "a = 1}", "9" * 5000, "0x" + "f" * 5000],
    ids=["lists", "tables", "decimal", "hexadecimal"],
)
def test_a_value_past_pythons_limits_is_refused(tmp_path, value):
    with pytest.raises(DbicsError, match=r"recipe.toml: a value nests too deeply or has too many"):
        experiment(write(tmp_path / "recipe.toml", f"tuning.runs = {value}"), out=tmp_path / "out")


@pytest.fixture
def copied(results, folder, tmp_path):
    """A copy of the finished experiment's folder, with its recipe and its inputs."""
    return shutil.copytree(folder, tmp_path / "copied", symlinks=True)


def job_folder(folder, results, label):
    (job,) = (job for job in results["stages"] if job["label"] == label)
    return folder / "out" / job["folder"]


@pytest.mark.parametrize("name", ["tables.tex", "systems/given/test.1.txt", "models/small"])
def test_what_a_user_put_in_its_folder_is_not_replaced(copied, name):
    (copied / "out" / name).unlink()
    mine = write(copied / "out" / name, "mine")
    with pytest.raises(DbicsError, match=f"{name} is not an experiment's"):
        experiment(copied / "recipe.toml", out=copied / "out")
    assert mine.read_text() == "mine"


def test_damaged_jobs_are_run_again(results, copied):
    choice = job_folder(copied, results, "choose on test for given, seed 1") / "out"
    write(choice, choice.read_text()[:900])
    write(job_folder(copied, results, "score given on test") / "stage.json", "")
    (job_folder(copied, results, "phrases of the corpus") / "out/manifest.json").unlink()
    earlier = writing.contents(copied / "out/systems")

    again = experiment(copied / "recipe.toml", out=copied / "out")
    assert again["tables"] == results["tables"]
    assert writing.contents(copied / "out/systems") == earlier
    assert [job["label"] for job in again["stages"] if job not in results["stages"]] == [
        "choose on test for given, seed 1",
        "score given on test",
        "phrases of the corpus",
    ]


def test_a_changed_default_reruns_the_jobs_that_take_it(results, folder, monkeypatch):
    presets = MODELS["dbicsnnlm"].presets
    monkeypatch.setitem(presets, "cpu", replace(presets["cpu"], hidden_width=8))
    assert waiting(folder, RECIPE) == []  # the recipe sets that one itself
    monkeypatch.setitem(presets, "cpu", replace(presets["cpu"], epochs=1))
    changed = waiting(folder, RECIPE)
    assert {"train small", "score + tree on test"} < set(changed)
    assert not {"train lm", "score given on test"} & set(changed)


def test_a_new_release_reruns_every_job(results, folder, monkeypatch):
    monkeypatch.setattr(job_kinds, "version", lambda _: "99.0")
    assert len(waiting(folder, RECIPE)) == len(results["stages"])


def test_the_command_prints_the_plan_and_then_the_tables(dbics, results, folder):
    command = "experiment", folder / "recipe.toml", "--out", folder / "out"
    assert "done   train small" in dbics(*command, "--dry-run").stdout.splitlines()
    only_ascii = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert dbics(*command, env=only_ascii).stdout == (folder / "out/tables.md").read_text()


def test_raw_marked_up_sets_are_matched_by_their_ids(spacy, folder, tmp_path):
    def markup(kind, lines, order):
        documents = (f'<doc docid="{at}"><seg id="1">{lines[at]}</seg></doc>\n' for at in order)
        return write(tmp_path / kind, f"<{kind}>\n{''.join(documents)}</{kind}>\n")

    source = [line.replace(" ", "") for line in files.lines(folder / "2.zh")]
    wanted = [x.replace(" 's", "'s").replace(" .", ".") for x in files.lines(folder / "2.en")]
    markup("srcset", source, range(80)), markup("refset", wanted, reversed(range(80)))
    parser = "\n".join(f'{key} = "{value}"' for key, value in spacy.items())
    recipe = RECIPE[: RECIPE.index("[sets.test]")].replace("[corpus]", f"[corpus]\n{parser}")
    recipe = recipe.replace("[corpus]", '[corpus]\ntarget_language = "en"')
    recipe += f'[sets.test]\nsource = "{tmp_path}/srcset"\nreference = "{tmp_path}/refset"\n'
    recipe += 'raw = true\n[systems.decoded]\nsearch = ["lm"]\n[search]\npop_limit = 50\n'
    found = experiment(write(folder / "raw.toml", recipe), out=tmp_path / "out")
    assert found["tables"][0]["rows"]["decoded"][0]["value"] > 40


def test_without_trees_it_decodes_rescores_and_reports(results, folder, tmp_path):
    plain = experiment(write(folder / "plain.toml", WITHOUT_TREES), out=tmp_path)
    assert plain["tables"][0]["rows"]["decoded"][0]["value"] > 40
    assert "OSM" in (tmp_path / "systems/decoded/test.1.rescoring.weights").read_text()
    assert plain["warnings"] == results["warnings"]
    assert not list(tmp_path.glob("stages/cut-*"))
    page = (tmp_path / "report.html").read_text()
    assert "by source words" in page and "by mean distance" not in page


def test_without_trees_a_raw_source_is_tokenised(folder, tmp_path):
    tokenised = (folder / "2.zh").read_text().replace("。", "!")
    raw = write(tmp_path / "raw.zh", tokenised.replace(" !", "!"))
    reference = write(tmp_path / "raw.en", (folder / "2.en").read_text().replace(" 's", "'s"))
    recipe = WITHOUT_TREES.replace('source = "2.zh"', f'source = "{raw}"\nraw = true')
    recipe = recipe.replace('"2.en"', f'"{reference}"')
    with pytest.raises(InputError, match=r"sets\.test: give .* the corpus's language"):
        experiment(write(folder / "plain-raw.toml", recipe), out=tmp_path / "out")
    recipe = recipe.replace("[corpus]", '[corpus]\nlanguage = "zh"')
    with pytest.raises(InputError, match=r"sets\.test: give the corpus's target_language"):
        experiment(write(folder / "plain-raw.toml", recipe), out=tmp_path / "out")
    recipe = recipe.replace("[corpus]", '[corpus]\ntarget_language = "en"')
    plain = experiment(write(folder / "plain-raw.toml", recipe), out=tmp_path / "out")
    (job,) = (x for x in plain["stages"] if x["label"] == "cut the source of test")
    assert (tmp_path / "out" / job["folder"] / "out").read_text() == tokenised
    assert plain["tables"][0]["rows"]["decoded"][0]["value"] > 40


@pytest.mark.parametrize(
    ("model", "refused"),
    [
        ('model = "dbicsnnlm"', True),
        ('model = "dbicsnnlm", context = "window"', False),
        ('model = "dbilm"', True),
        ('model = "dbilm", labelling = ["Lex*Lex", "Rel*Lex"]', True),
        ('model = "dbilm", labelling = "Lex*Pos"', False),
        ('model = "dbicslm"', True),
        ('model = "dbicsffnn"', True),
        ('model = "best"', False),
        ('folder = "out/models/small"', True),
        ('folder = "out/models/lm"', False),
    ],
)
def test_without_trees_a_model_that_needs_them_is_refused(results, folder, model, refused):
    recipe = f"models.osm = {{{model}}}{WITHOUT_TREES}"
    if refused:
        with pytest.raises(InputError, match=r":26: systems\.decoded\.rescore: osm needs source"):
            waiting(folder, recipe)
    else:
        assert "rescore test for decoded, seed 1" in waiting(folder, recipe)


@pytest.mark.parametrize("recipe", sorted(ROOT.glob("examples/*.toml")), ids=lambda path: path.stem)
def test_each_example_has_a_plan(recipe, folder, tmp_path):
    """With the generated files in the place of its own."""
    kinds = {"trees": "conllu", "alignment": "align", "nbest": "nbest", "source": "zh"}
    kinds |= dict.fromkeys(["target", "reference", "text", "target_tags"], "en")
    lines = [line for line in files.lines(recipe) if not line.startswith("parser_model")]
    for at, key in enumerate(line.partition(" = ")[0] for line in lines):
        lines[at] = f'{key} = "{folder}/1.{kinds[key]}"' if key in kinds else lines[at]
    plan = experiment(
        write(tmp_path / "recipe", "\n".join(lines)), out=tmp_path / "out", dry_run=True
    )
    assert {"extract", "train", "tune", "score"} < {x["label"].split()[0] for x in plan["stages"]}


def read_dev_set(tmp_path, source, reference):
    dev = f'source = "{source}"\nreference = "{reference}"\n'
    recipe = f'[corpus]\nparser = "none"\nsource = "pairs"\ntarget = "pairs"\n[sets.dev]\n{dev}'
    recipe += f'[sets.test]\n{dev}[systems.a]\nsearch = ["lm"]\n'
    write(tmp_path / "pairs", "a\n")
    return read_recipe(UPath(write(tmp_path / "recipe", recipe))).sets["dev"]


def test_wmts_notes_and_untranslated_test_suites_are_left_out(tmp_path, caplog):
    def part(name, text):
        return f'<{name}><p><seg id="1">{text}</seg></p></{name}>'

    translated = part("src", "a") + part("ref", "x") + part("supplemental", "a note")
    documents = f'<doc id="1" testsuite="s">{part("src", "b")}</doc><doc id="2">{translated}</doc>'
    write(tmp_path / "wmt", f"<dataset><collection>{documents}</collection></dataset>")
    found = read_dev_set(tmp_path, "wmt", "wmt")
    assert (found.source, found.references) == (["a"], [["x"]])
    assert "left out 1 segments of test suites" in caplog.text

    write(tmp_path / "wmt", (tmp_path / "wmt").read_text().replace(' testsuite="s"', ""))
    with pytest.raises(InputError, match="segment 1 of document 1 is in only one"):
        read_dev_set(tmp_path, "wmt", "wmt")


def test_blank_lines_after_one_file_of_a_set_are_passed_over(tmp_path):
    write(tmp_path / "source", "a\nb\n\n\n")
    write(tmp_path / "reference", "x\n\n")
    assert read_dev_set(tmp_path, "source", "reference").source == ["a", "b"]


@pytest.mark.parametrize(("target", "escapes"), [("it &apos;s", True), ("it 's", False)])
def test_a_corpus_file_in_tokens_shows_its_escapes(tmp_path, target, escapes):
    write(tmp_path / "pairs.tsv", f"a b\tx y\nc d\t{target}\n")
    write(tmp_path / "set", "a\n")
    recipe = """
    corpus = {corpus = "pairs.tsv", source_language = "fr", parser = "none", raw = false}
    sets.dev = {source = "set", reference = "set"}
    sets.test = {source = "set", reference = "set"}
    systems.a.search = ["lm"]
    """
    assert has_moses_escapes(read_recipe(UPath(write(tmp_path / "recipe", recipe)))) == escapes


@pytest.mark.parametrize(
    ("visible", "device", "expected"),
    [
        ("2,5,7", "auto", ["2", "5"]),
        ("GPU-8932f937,MIG-1b2c", "auto", ["GPU-8932f937", "MIG-1b2c"]),
        ("-1", "auto", ["-1", "-1"]),
        ("", "auto", ["-1", "-1"]),
        ("3", "cpu", ["-1", "-1"]),
    ],
)
def test_deepspeed_is_given_the_visible_gpus(monkeypatch, visible, device, expected):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert rank_devices(2, device) == expected


def test_deepspeed_is_given_a_free_port_and_no_more_ranks_than_gpus(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5,-1,7")
    port_flag = launcher_command(2, "auto")[-1]
    with socket.create_server(("127.0.0.1", int(port_flag.removeprefix("--master_port=")))):
        assert launcher_command(2, "auto")[-1] != port_flag
    with pytest.raises(DbicsError, match="needs more GPUs"):
        launcher_command(3, "auto")
