import logging
import os
import shutil
import subprocess
from functools import cache
from itertools import islice

import hypothesis
import pytest

from dbics.etl import extract, phrases
from dbics.jobs import build
from dbics.scoring import Translator
from dbics.training import train
from tests import settings, writing
from tests.plain import files

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    """A test whose fixtures lack data or a program is skipped, except in CI."""
    try:
        return (yield)
    except settings.MissingError as missing:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(missing))


@pytest.fixture(scope="session", autouse=True)
def _own_ledger(tmp_path_factory):
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def _progress(caplog):
    caplog.set_level(logging.INFO, "dbics")


@pytest.fixture(scope="session")
def data():
    return settings.data()


@pytest.fixture(scope="session")
def java():
    return settings.program("java")


@pytest.fixture(scope="session")
def spacy():
    folder = settings.folder("DBICS_SPACY_MODEL")
    return {"language": "zh", "parser": "spacy", "parser_model": str(folder)}


@pytest.fixture(scope="session")
def stanza(data, tmp_path_factory):
    from tests.tiny_stanza import read_treebank, train_pipeline

    trees = read_treebank(data / "ud/zh_gsdsimp-ud-dev.conllu.gz")[:150]
    folder = train_pipeline(trees, "zh-hans", tmp_path_factory.mktemp("stanza"))
    return {"language": "zh-hans", "parser_model": str(folder)}


@pytest.fixture(scope="session")
def dbics():
    """Runs the command. A failure must be expected, and never shows a traceback."""

    def run(*arguments, fails=False, **options):
        command = [settings.installed("dbics"), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert bool(done.returncode) == fails and "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A generated corpus, as keywords of `extract`."""
    made = writing.generated(tmp_path_factory.mktemp("toy"), 2500, seed=0)
    return {
        "trees": made["conllu"],
        "target": made["en"],
        "alignment": made["align"],
        "source": made["zh"],
    }


@pytest.fixture(scope="session")
def toy_list(tmp_path_factory):
    return writing.generated(tmp_path_factory.mktemp("list"), 100, seed=1)


@pytest.fixture(scope="session")
def toy_data(toy, tmp_path_factory):
    """Its shards hold 1100, 1100 and 300 pairs."""
    out = tmp_path_factory.mktemp("toy") / "data"
    extract(**toy, out=out, shard_pairs=1100)
    return out


@pytest.fixture(scope="session")
def small():
    return {"history_width": 16, "predicted_width": 32, "hidden_width": 32, "batch_units": 128}


@pytest.fixture(scope="session")
def toy_model(toy_data, small, tmp_path_factory):
    out = tmp_path_factory.mktemp("toy") / "model"
    train(data=toy_data, out=out, preset="cpu", epochs=3, **small)
    return out


@pytest.fixture(scope="session")
def real(data, tmp_path_factory):
    """The benchmark's first 4000 pairs, as keywords of `extract`."""

    def head(suffix, lines):
        return "".join(
            f"{line}\n" for line in islice(files.lines(data / f"zh-en/train.{suffix}.gz"), lines)
        )

    trees = "\n\n".join(head("conllu", 200_000).split("\n\n")[:4000]) + "\n\n"
    texts = (head(suffix, 4000) for suffix in ("en", "align", "zh"))
    return writing.corpus(tmp_path_factory.mktemp("real"), trees, *texts)


@pytest.fixture(scope="session")
def real_data(real, tmp_path_factory):
    out = tmp_path_factory.mktemp("real") / "data"
    extract(**real, out=out, shard_pairs=1500)
    return out


@pytest.fixture(scope="session")
def real_model(real_data, small, tmp_path_factory):
    out = tmp_path_factory.mktemp("real") / "model"
    train(data=real_data, out=out, preset="cpu", epochs=1, **small)
    return out


@pytest.fixture(scope="session")
def real_networks(real_data, tmp_path_factory):
    """Gives a small trained model by its name."""

    @cache
    def trained(name):
        out = tmp_path_factory.mktemp("real") / name
        sizes = {"embedding_width": 16, "hidden_width": 24, "vocabulary": 1500, "batch_units": 512}
        sizes |= {"coverage": True, "near_words": 2} if name == "best" else {}
        train(data=real_data, model=name, out=out, epochs=1, learning_rate=0.02, **sizes)
        return out

    return trained


@pytest.fixture(scope="session")
def real_tables(real_data, tmp_path_factory):
    out = tmp_path_factory.mktemp("real") / "tables"
    phrases(data=real_data, out=out)
    return out


@pytest.fixture(scope="session")
def real_lm(real_data, tmp_path_factory):
    out = tmp_path_factory.mktemp("real") / "lm"
    train(data=real_data, model="lm", out=out)
    return out


@pytest.fixture(scope="session")
def real_dev(data, tmp_path_factory):
    """The dev set's first 60 sentences, by suffix."""
    folder = tmp_path_factory.mktemp("real")
    trees = "\n".join(files.lines(data / "zh-en/dev.conllu.gz")).split("\n\n")
    texts = {"conllu": "".join(f"{tree}\n\n" for tree in trees[:60])}
    for suffix in ("zh", "en", "raw.zh"):
        lines = islice(files.lines(data / f"zh-en/dev.{suffix}"), 60)
        texts[suffix] = "".join(f"{line}\n" for line in lines)
    return {suffix: writing.write(folder / suffix, text) for suffix, text in texts.items()}


@pytest.fixture(scope="session")
def real_list(data, tmp_path_factory):
    """Every 20th line of Moses's dev list: more than one block."""
    lines = islice(files.lines(data / "zh-en/dev.nbest.gz"), 0, None, 20)
    path = tmp_path_factory.mktemp("real") / "dev.nbest"
    writing.write(path, "".join(f"{line}\n" for line in lines))
    return {"nbest": path, "trees": data / "zh-en/dev.conllu.gz"}


@pytest.fixture(scope="session")
def memory_file(data, tmp_path_factory):
    """A TSV without a header: 500 short English-French pairs, each with a source of its own."""
    sides = (files.lines(data / f"en-fr/train.{language}.gz") for language in ("en", "fr"))
    pairs = {}
    for source, target in zip(*sides, strict=True):
        if len(source) <= 100 and not {"\t", '"'} & set(source + target):
            pairs.setdefault(source, target)
        if len(pairs) == 500:
            break
    rows = "".join(f"{source}\t{target}\n" for source, target in pairs.items())
    return writing.write(tmp_path_factory.mktemp("memory") / "memory.tsv", rows)


@pytest.fixture(scope="session")
def small_system(memory_file, tmp_path_factory):
    """The quick system of `memory_file`. A test that changes it must copy it first."""
    out = tmp_path_factory.mktemp("small") / "system"
    languages = {"source_language": "en", "target_language": "fr"}
    build(memory_file, out=out, effort="quick", parser="none", **languages)
    return out


@pytest.fixture
def system(small_system, tmp_path):
    """A copy of `small_system`, which a test may change."""
    return shutil.copytree(small_system, tmp_path / "system")


@pytest.fixture
def translator(system):
    return Translator(system)


@pytest.fixture(scope="session")
def t5_candidates(data, tmp_path_factory):
    """t5-small's eight candidates for each of the English-French dev set's first 60 sentences."""
    lines = islice(files.lines(data / "en-fr/dev.t5.jsonl.gz"), 60)
    path = tmp_path_factory.mktemp("candidates") / "dev.jsonl"
    return writing.write(path, "".join(f"{line}\n" for line in lines))
