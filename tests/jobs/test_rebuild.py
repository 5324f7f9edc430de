"""What a build into the folder of a system keeps of it."""

import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from upath import UPath

from dbics.jobs import build
from dbics.schemas import DbicsError
from dbics.scoring import Translator
from tests.writing import write, written_pairs

CHINESE = {"source_language": "zh", "target_language": "en", "effort": "quick"}


def corpus(folder, pair_count):
    rows = "".join(f"{source}\t{target}\n" for source, target in written_pairs(pair_count))
    return write(folder / f"{pair_count}.tsv", rows)


def test_the_glossary_and_every_pair_outlive_a_build_killed_between_its_renames(
    tmp_path, monkeypatch, caplog
):
    def rename_and_stop(path, target):
        Path(path).rename(target)
        if path == system:
            raise KeyboardInterrupt

    system = tmp_path / "system"
    terms = write(tmp_path / "terms.tsv", "zh\ten\n企鹅\tpenguin\n")
    build(corpus(tmp_path, 150), glossary=terms, out=system, **CHINESE)
    terms.unlink()
    build(corpus(tmp_path, 150), out=system, **CHINESE)
    assert "is up to date" in caplog.text
    Translator(system).learn(["你好"], ["Hello"])

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(type(UPath(system)), "rename", rename_and_stop)
        build(corpus(tmp_path, 160), out=system, **CHINESE)
    system.mkdir()  # as a server may, which learns meanwhile
    write(system / "learnt.jsonl", '{"source": "再见", "target": "Goodbye"}\n')
    shutil.copytree(tmp_path, tmp_path / "copy", ignore=shutil.ignore_patterns("copy"))

    assert build(corpus(tmp_path, 160), out=system, **CHINESE).counts["pairs"] == 160
    with pytest.raises(DbicsError, match="stopped job"):  # which still restores the earlier system
        build(corpus(tmp_path, 170), out=tmp_path / "copy/system", **CHINESE)
    for folder in (system, tmp_path / "copy/system"):
        translations = Translator(folder).translate(["企鹅", "你好", "再见"])
        assert [text.lower() for text in translations] == ["penguin", "hello", "goodbye"]
    assert not (tmp_path / "system.partial").exists()
