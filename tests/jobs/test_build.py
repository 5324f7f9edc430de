"""`build`: each kind of input gives a system that translates alone."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.sax.saxutils import escape

import polib
import pyarrow.parquet as pq
import pytest
from upath import UPath

from dbics.etl import tokenize
from dbics.etl.formats.escapes import unescape
from dbics.jobs import build, experiment
from dbics.schemas import DbicsError
from dbics.scoring import Translator, decode, translate
from dbics.scoring.nbest.weights import read_weights
from dbics.scoring.system.system_files import SystemFiles
from tests import settings
from tests.plain import files
from tests.processes import running, succeed, wait_for
from tests.writing import flags, generated, write, written_pairs

FRENCH = {"source_language": "en", "target_language": "fr", "effort": "quick", "parser": "none"}
CHINESE = {"source_language": "zh", "target_language": "en", "effort": "quick"}
NEW_SOURCE = "律师买了漂亮画家的钢琴。"
NEW_TARGET = r"The lawyer bought the (handsome|elegant) painter's piano\."


def table(path, pairs):
    return write(path, "".join(f"{source}\t{target}\n" for source, target in pairs))


def lines(path, texts):
    return write(path, "".join(f"{text}\n" for text in texts))


def without_memory(system):
    """The models alone, which no near match guides."""
    return Translator(replace(SystemFiles.open(UPath(system)), memory=None))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    assert NEW_SOURCE not in dict(written_pairs(300))
    return table(tmp_path_factory.mktemp("corpus") / "pairs.tsv", written_pairs(300))


@pytest.fixture(scope="module")
def full_system(corpus):
    options = flags(**CHINESE | {"effort": "full"}, out=corpus.with_name("full"))
    command = [settings.installed("dbics"), "build", corpus, *options]
    with corpus.with_name("full.log").open("w") as log:
        subprocess.run(command, stderr=log, check=True)
    return corpus.with_name("full")


def test_the_log_accounts_for_the_pairs_and_names_the_steps_as_they_come(full_system):
    log = full_system.with_name("full.log").read_text()
    assert re.search(r"holding back \d+ for tuning and \d+ for scoring", log)
    steps = re.findall(r"step \d of \d: (.+)", log)
    assert steps[2:5] == [
        "tuning the search",
        "training the network that rescores",
        "tuning the rescoring",
    ]


def test_a_quick_system_does_not_replace_a_full_one(full_system, corpus):
    with pytest.raises(DbicsError, match=r"holds a trained network.*--overwrite"):
        build(corpus, **CHINESE, out=full_system)


def test_a_full_system_gives_what_decode_does_in_two_passes(full_system, tmp_path):
    layout = json.loads((full_system / "manifest.json").read_text())["counts"]["system"]
    assert layout["rescore"] == ["best"]
    known = dict(written_pairs(300))
    sources = [source for source, _ in written_pairs(30, seed=1) if source not in known]
    found = without_memory(full_system).translate(sources)

    source = tmp_path / "source"
    tokenize(
        source=lines(tmp_path / "raw", sources), language="zh", segmenter="unicode", out=source
    )
    models = [full_system / "models" / name for name in layout["search"]]
    system = {"tables": full_system / "tables", "weights": full_system / "search.weights"}
    system |= {"rescore": full_system / "models/best"}
    system |= {"rescoring_weights": full_system / "rescoring.weights"}
    limits = layout["limits"] | {"nbest_size": 1}
    decode(**system, model=models, **limits, source=source, out=tmp_path / "out")
    wanted = ["".join(files.words(line)) for line in files.lines(tmp_path / "out")]
    assert [text.lower().replace(" ", "") for text in found] == wanted
    assert re.fullmatch(NEW_TARGET, Translator(full_system).translate(NEW_SOURCE))


def test_the_recorded_recipe_runs_once_it_has_files(full_system, tmp_path):
    write(tmp_path / "text", "a\n")
    recipe = (full_system / "recipe.toml").read_text()
    recipe = recipe.replace("[corpus]", '[corpus]\nsource = "text"\ntarget = "text"')
    for name in ("dev", "test"):
        recipe += f'[sets.{name}]\nsource = "text"\nreference = "text"\n'
    plan = experiment(write(tmp_path / "recipe.toml", recipe), out=tmp_path / "out", dry_run=True)
    models = {f"train {model.name}" for model in (full_system / "models").iterdir()}
    assert "train best" in models and models < {job["label"] for job in plan["stages"]}


def test_a_folder_of_tmx_and_po_gives_the_system_of_the_same_pairs(
    memory_file, small_system, tmp_path
):
    pairs = [line.split("\t") for line in files.lines(memory_file)]
    side = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'.format
    units = [f"<tu>{side('fr-FR', escape(fr))}{side('en', escape(en))}</tu>" for en, fr in pairs]
    (tmp_path / "corpus/locale").mkdir(parents=True)
    write(tmp_path / "corpus/a.tmx", f"<tmx><body>{''.join(units[:200])}</body></tmx>")
    catalogue = polib.POFile()
    catalogue.extend(polib.POEntry(msgid=en, msgstr=fr) for en, fr in pairs[190:])
    catalogue.append(polib.POEntry(msgid="Untranslated"))
    catalogue.save(tmp_path / "corpus/locale/fr.po")

    counts = build(tmp_path / "corpus", **FRENCH, out=tmp_path / "system").counts
    assert counts["left_out"] == {"duplicate": 10, "untranslated": 1}
    assert [counts[part] for part in ("pairs", "train", "dev", "test")] == [511, 425, 50, 25]
    systems = tmp_path / "system", small_system
    assert len({(system / "search.weights").read_text() for system in systems}) == 1
    memories = [pq.read_table(system / "memory.parquet").to_pydict() for system in systems]
    assert len({frozenset(zip(m["source"], m["target"], strict=True)) for m in memories}) == 1


def test_a_chinese_target_with_dev_files_more_text_a_glossary_and_a_memory(tmp_path):
    pairs = [(en, zh) for zh, en in written_pairs(300)]
    pairs += [("Hello", "喂"), ("Hello", "你好"), ("Hello", "你好"), ("Hello", "您好")]
    pairs += [("Bye", "再见"), ("Bye", "回见"), ("It is late. Go home.", "很晚了。回家吧。")]
    dev_targets, dev_sources = zip(*written_pairs(20, seed=1), strict=True)
    counts = build(
        table(tmp_path / "pairs.tsv", pairs),
        dev_source=lines(tmp_path / "dev.en", dev_sources),
        dev_target=lines(tmp_path / "dev.zh", dev_targets),
        text=lines(tmp_path / "text", [zh for zh, _ in written_pairs(50, seed=2)]),
        glossary=table(tmp_path / "terms.tsv", [("en", "zh"), ("penguin", "企鹅")]),
        **FRENCH | {"target_language": "zh-CN"},
        out=tmp_path / "system",
    ).counts
    assert "dev" not in counts and counts["scores"]["BLEU"] > 90
    assert "lm-with-text" in counts["system"]["search"]
    translator = Translator(tmp_path / "system")
    assert translator.translate(["Hello", "Bye"]) == ["你好", "回见"]  # commonest, and then latest
    assert translator.translate("penguin") == "企鹅"
    paragraph = "Go home. The lawyer bought the handsome painter's piano. It is late."
    assert translator.translate(paragraph) == f"回家吧。{NEW_SOURCE}很晚了。"


def test_tuning_on_few_pairs_does_not_come_to_prefer_unlikely_phrases(small_system):
    weights = read_weights(UPath(small_system) / "search.weights")
    assert min(weights["TranslationModel0"] + weights["LM0"]) > 0


def test_tokenised_text_keeps_its_tokens(tmp_path):
    made = generated(tmp_path, 300, seed=0)
    target = write(tmp_path / "en", made["en"].read_text().replace("'", "&apos;").title())
    target = write(target, target.read_text().replace("&Apos;S", "&apos;s"))
    options = {"tokenized": True, "parser": "none", "out": tmp_path / "system"}
    build(source=made["zh"], target=target, **CHINESE, **options)
    found = Translator(tmp_path / "system").translate("律师 买 了 漂亮 画家 的 钢琴 。")
    assert re.fullmatch(r"The Lawyer Bought The \w+ Painter &apos;s Piano \.", found)


def test_given_trees_are_needed_again_to_translate(tmp_path):
    train, dev = generated(tmp_path, 300, seed=0), generated(tmp_path, 20, seed=1)
    given = {"trees": train["conllu"], "target": train["en"], "dev_trees": dev["conllu"]}
    with_blank_line = write(tmp_path / "dev.en", dev["en"].read_text() + "\n")
    counts = build(**given, dev_target=with_blank_line, **CHINESE, out=tmp_path / "system").counts
    translate(system=tmp_path / "system", trees=dev["conllu"], out=tmp_path / "out")
    pairs = list(zip(files.lines(tmp_path / "out"), files.lines(dev["en"]), strict=True))[2::3]
    assert counts["scores"]["sentences"] == len(pairs)
    assert sum(found == wanted for found, wanted in pairs) == counts["scores"]["exact"] > 1
    with pytest.raises(DbicsError, match="give --trees"):
        translate(system=tmp_path / "system", source=dev["zh"], out=tmp_path / "out")


@pytest.mark.parametrize("name", ["spacy", "stanza"])
def test_a_moved_system_brings_its_parser(name, corpus, tmp_path, request):
    parser = request.getfixturevalue(name)
    model = shutil.copytree(parser["parser_model"], tmp_path / "model")
    options = CHINESE | {"source_language": parser["language"], "parser_model": str(model)}
    manifest = build(corpus, **options, out=tmp_path / "system")
    assert manifest.preprocessing["parser"] == name
    assert "dbilm" in manifest.counts["system"]["search"]
    shutil.rmtree(model)
    moved = (tmp_path / "system").rename(tmp_path / "moved")
    assert re.fullmatch(NEW_TARGET, Translator(moved).translate(NEW_SOURCE))


def test_a_killed_quick_build_resumes_without_torch(dbics, memory_file, small_system, tmp_path):
    command = "build", memory_file, *flags(**FRENCH, out=tmp_path / "system")
    with running(settings.installed("dbics"), *command):
        jobs = tmp_path / "system.partial/.scratch/stages"
        wait_for(lambda: any(jobs.glob("phrases*/stage.json")))
    assert not (tmp_path / "system").exists()
    done = dbics(*command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert " numba\n" in done.stderr and " torch\n" not in done.stderr
    assert not re.search("step [12]", done.stderr) and "step 6 of 6" in done.stderr
    assert "BLEU" not in done.stdout + (tmp_path / "system/report.html").read_text()
    assert "does not show how well new text will be translated" in done.stdout
    for name in ("search.weights", "memory.parquet"):
        assert (tmp_path / "system" / name).read_bytes() == (small_system / name).read_bytes()
    assert [path.name for path in tmp_path.iterdir()] == ["system"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target_language": ""}, "give --source-language and --target-language"),
        ({"source": "few.txt"}, "either a corpus, or --source and --target"),
        ({"corpus": ()}, "either a corpus, or --source and --target"),
        ({"dev_source": "few.txt"}, "needs --dev-target"),
        ({"dev_source": "few.txt", "dev_target": "one.txt"}, r"few\.txt has 2, one\.txt has 1"),
        ({"corpus": "few.tsv"}, r"at least 100 different pairs.*gives 2 .*duplicate: 198"),
        ({"corpus": "absent.tmx"}, r"absent\.tmx"),
        ({"corpus": "bad.tsv"}, r"bad\.tsv:2: .*--encoding"),
        ({"text": "absent.txt"}, r"absent\.txt"),
        ({"text": "bad.txt"}, r"bad\.txt:1: invalid UTF-8"),
        ({"effort": "some"}, "quick, full"),
        ({"parser": "spacy", "parser_model": "nowhere"}, "nowhere"),
    ],
)
def test_a_refusal_leaves_nothing(memory_file, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    contents = {"few.txt": "a\nb\n", "one.txt": "a\n", "few.tsv": "a a\tb b\nc c\td d\n" * 100}
    contents |= {"bad.tsv": b"a a\tb b\nc\t\xff\n", "bad.txt": b"\xff\n"}
    inputs = {write(tmp_path / name, content) for name, content in contents.items()}
    with pytest.raises(DbicsError, match=message):
        build(**{"corpus": memory_file} | FRENCH | options, out="system")
    assert set(tmp_path.iterdir()) == inputs


def test_an_experiment_on_a_corpus_file_exports_a_system(corpus, tmp_path):
    sources, references = zip(*written_pairs(20, seed=1), strict=True)
    lines(tmp_path / "zh", sources)
    lines(tmp_path / "en", references)
    recipe = f"""
    corpus.corpus = "{corpus}"
    corpus.source_language = "zh"
    corpus.target_language = "en"
    corpus.parser = "none"
    sets.dev = {{source = "zh", reference = "en"}}
    sets.test = {{source = "zh", reference = "en"}}
    systems.plain = {{search = ["lm"], pop_limit = 50}}
    tuning = {{runs = 1, rounds = 2}}
    """
    recipe = write(tmp_path / "recipe.toml", recipe)
    with pytest.raises(DbicsError, match="plain"):
        experiment(recipe, out=tmp_path / "run", export="other")
    experiment(recipe, out=tmp_path / "run", export="plain")
    system = (tmp_path / "run/exported/plain").rename(tmp_path / "system")
    tested = [
        "".join(files.words(x)) for x in files.lines(tmp_path / "run/systems/plain/test.1.txt")
    ]
    shutil.rmtree(tmp_path / "run")

    found = without_memory(system).translate(sources)
    assert [text.lower().replace(" ", "") for text in found] == tested
    translator = Translator(system)
    assert re.fullmatch(NEW_TARGET, translator.translate(NEW_SOURCE))
    first_source, first_target = written_pairs(1)[0]
    assert translator.translate(first_source) == first_target


def test_a_recipe_searches_the_graph_as_its_exported_system_does(toy, toy_list, tmp_path):
    given = f'{{trees = "{toy_list["conllu"]}", reference = "{toy_list["en"]}"}}'
    recipe = f"""
    corpus = {{trees = "{toy["trees"]}", target = "{toy["target"]}", no_units = true}}
    phrases = {{compact = true}}
    sets = {{dev = {given}, test = {given}}}
    tuning = {{runs = 1, rounds = 1, pop_limit = 5, method = "expected-bleu"}}
    models.best = {{embedding_width = 8, hidden_width = 8, epochs = 1, like = "dev"}}
    systems.a = {{search = ["lm"], rescore = "best", pop_limit = 9, nbest_size = 5, beam_width = 3}}
    """
    experiment(write(tmp_path / "recipe", recipe), out=tmp_path / "run", export=["a"])
    translate(system=tmp_path / "run/exported/a", trees=toy_list["conllu"], out=tmp_path / "out")
    expected = (tmp_path / "run/systems/a/test.1.txt").read_text()
    assert unescape((tmp_path / "out").read_text()) == unescape(expected)
    with pytest.raises(DbicsError, match=r"recipe:7: .*one best model alone"):
        experiment(write(tmp_path / "recipe", recipe.replace('= "best"', '= "osm"')), out=tmp_path)


def test_a_build_leaves_nothing_to_compile(dbics, corpus, tmp_path):
    def kernels(*arguments, **options):
        done = dbics(*arguments, env=os.environ | {"NUMBA_DEBUG_CACHE": "1"}, **options)
        return set(re.findall(r"data (?:loaded from|saved to) (.+)", done.stdout))

    built = kernels("build", corpus, *flags(**CHINESE, out=tmp_path / "system"))
    used = kernels("translate", "--system", tmp_path / "system", input=NEW_SOURCE)
    assert used and used <= built


@pytest.mark.parametrize("fixture", ["small_system", "full_system"])
def test_a_system_translates_without_torch(fixture, request):
    system = request.getfixturevalue(fixture)
    code = "import sys; from dbics.scoring import Translator as T; T(sys.argv[1]).translate('A b.')"
    loaded = succeed(sys.executable, "-c", f"{code}; print(*sys.modules)", system).split()
    assert "numba" in loaded and "torch" not in loaded
