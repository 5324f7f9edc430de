import hashlib
import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest

from dbics.etl import LocalRunner, extract, parse, tokenize
from dbics.etl.formats.annotations.trees import parse_trees
from dbics.etl.formats.lines.blocks import each_paragraph, read_blocks
from dbics.etl.parsing.parser import worker_parser
from dbics.etl.parsing.stanza_pipeline import StanzaPipeline, is_downloaded
from dbics.etl.runtime.files.paths import as_path
from dbics.etl.writing.moses_segmenter import MosesSegmenter
from dbics.etl.writing.tokeniser import Tokeniser
from dbics.schemas import DbicsError, InputError
from dbics.schemas.settings import ParseSettings
from tests.plain import files
from tests.writing import write


@pytest.fixture(params=["stanza", "spacy"])
def parser(request):
    return request.getfixturevalue(request.param)


def parsed(tmp_path, lines, **options):
    source = write(tmp_path / "text", "".join(f"{line}\n" for line in lines))
    parse(source=source, out=tmp_path / "trees", **options)
    return list(files.trees(tmp_path / "trees"))


def test_one_line_gives_one_tree_with_its_own_tokens(parser, tmp_path):
    lines = [
        "我 喜欢 书 。 他 也 是 。",
        "",
        " ",
        "a\xa0b # _ ||| &lt; \u3000",
        "我 喜欢 ， " * 900,
        "好",
    ]
    trees = parsed(tmp_path, lines, **parser, parse_length=50)
    assert [words for words, _ in trees] == [files.words(line) for line in lines]
    assert [heads.count(0) for _, heads in trees] == [1, 0, 0, 1, 1, 1]
    links = write(tmp_path / "links", "0-0\n\n\n0-0\n0-0\n0-0\n")
    text = {"source": tmp_path / "text", "target": tmp_path / "text"}
    made = extract(**text, trees=tmp_path / "trees", alignment=links, out=tmp_path / "data")
    assert made.counts["dropped"] == {"empty": 2, "too long": 1}


def test_raw_text_is_tokenised_and_keeps_its_letters(parser, tmp_path):
    lines = ["我喜欢书。他也是。", "", "\u3000", "Python  3\t很好", "我们喜欢，" * 1200]
    trees = parsed(tmp_path, lines, **parser, raw=True)
    assert ["".join(words) for words, _ in trees] == ["".join(x.lower().split()) for x in lines]
    assert len(trees[0][0]) > 4


def test_trees_are_stanzas_own(stanza, data, tmp_path):
    from stanza import Pipeline

    sentences = [words for words, _ in files.trees(data / "ud/zh_gsdsimp-ud-dev.conllu.gz")][:30]
    options = {"download_method": None, "tokenize_pretokenized": True, "verbose": False}
    pipeline = Pipeline(stanza["language"], stanza["parser_model"], **options)
    wanted = [[word.head for word in x.words] for x in pipeline(sentences).sentences]
    found = parsed(tmp_path, map(" ".join, sentences), **stanza)
    assert [list(heads) for _, heads in found] == wanted


def test_trees_are_spacys_own(spacy, data, tmp_path):
    """The same model made the benchmark's trees."""
    known = list(files.trees(data / "zh-en/news-dev.conllu.gz"))[:100]
    trees = parsed(tmp_path, [" ".join(words) for words, _ in known], **spacy)
    same = [
        a == b for x, y in zip(trees, known, strict=True) for a, b in zip(x[1], y[1], strict=True)
    ]
    assert sum(same) / len(same) > 0.85


def test_a_worker_loads_its_model_once_and_workers_agree(spacy, tmp_path):
    lines = [f"我 有 {number} 本 书" * (number % 10 == 0) for number in range(2100)]
    worker_parser.cache_clear()
    alone = parsed(tmp_path, lines, **spacy, runner=LocalRunner(1))
    assert worker_parser.cache_info()[:2] == (2, 1)
    assert parsed(tmp_path, lines, **spacy, runner=LocalRunner(2)) == alone


def test_tokenize_gives_the_benchmarks_english(data, tmp_path):
    text = data / "zh-en/dev.raw.en"
    tokenize(source=text, language="en", segmenter="moses", out=tmp_path / "tokens")
    assert (tmp_path / "tokens").read_text().lower() == (data / "zh-en/dev.en").read_text()


def test_tokenize_tags_each_token(parser, tmp_path):
    source = write(tmp_path / "text", "我 喜欢 书, 好\n\n书\n")
    tokenize(source=source, out=tmp_path / "tokens", tags=tmp_path / "tags", **parser)
    tokens, tags = (
        [x.split() for x in files.lines(tmp_path / name)] for name in ("tokens", "tags")
    )
    assert list(map(len, tags)) == list(map(len, tokens)) == [5, 0, 1]
    assert "_" not in tags[0]


def test_extract_takes_raw_text(spacy, data, tmp_path):
    text = {"source": data / "zh-en/news-dev.raw.zh", "target": data / "zh-en/news-dev.raw.en"}
    cutting = {"raw": True, "segmenter": "moses", "target_language": "en"}
    made = extract(**text, **spacy, **cutting, out=tmp_path / "data")
    english = [files.words(line) for line in files.lines(data / "zh-en/news-dev.en")]
    rows = pq.read_table(tmp_path / "data/shards").to_pylist()
    assert made.counts["kept"] > 990
    assert all(len(row["target"]) == len(english[row["id"]]) for row in rows)


def test_raw_pairs_become_sentences_in_the_parsers_words(spacy, tmp_path):
    source = write(tmp_path / "zh", "我喜欢书。他也喜欢%(name)s。\n" * 5)
    target = write(tmp_path / "en", "I like books. He likes %(name)s too.\n" * 5)
    text = {"source": source, "target": target, "target_language": "en"}
    extract(**text, **spacy, raw=True, out=tmp_path / "data")
    rows = pq.read_table(tmp_path / "data/shards").to_pylist()
    assert [(len(row["source"]), len(row["target"])) for row in rows] == [(4, 4), (5, 5)] * 5
    assert {row["heads"].count(0) for row in rows} == {1}


def test_bad_text_is_refused_before_parsing(spacy, tmp_path):
    with pytest.raises(InputError, match="text:2: invalid UTF-8"):
        parse(source=write(tmp_path / "text", b"a\n\xff\n"), out=tmp_path / "trees", **spacy)
    assert [path.name for path in tmp_path.iterdir()] == ["text"]


@pytest.mark.parametrize("name", ["stanza", "spacy"])
def test_a_missing_model_is_named(name, tmp_path):
    with pytest.raises(DbicsError, match="nowhere"):
        parsed(tmp_path, ["a"], language="zh", parser=name, parser_model=str(tmp_path / "nowhere"))


@pytest.mark.parametrize("raw", [False, True])
def test_trees_in_memory_are_those_of_the_file(parser, raw, tmp_path):
    lines = ["我 喜欢 书 。 他 也 是 。", "", " \t", "a\xa0b\t# _ &lt; A\rB", "我 喜欢 ， " * 30]
    options = {**parser, "raw": raw, "parse_length": 20}
    parsed(tmp_path, lines, **options, runner=LocalRunner(1))
    (block,) = read_blocks(as_path(tmp_path / "trees"), 100, each_paragraph)
    in_memory = Tokeniser(ParseSettings(**options))
    assert in_memory.parse(lines).to_arrow() == parse_trees(block).to_arrow()
    assert not block.faults
    assert in_memory.parse([]).heads.to_lists() == []
    assert in_memory.parse([""]).heads.to_lists() == [[]]


def test_given_tokens_stay_as_they_are(parser):
    sentences = [("我喜欢", "New York", "&amp;", "书。"), ()]
    trees = Tokeniser(ParseSettings(**parser, raw=True)).parse_tokens(sentences)
    assert trees.words.to_lists() == [list(words) for words in sentences]
    assert [heads.count(0) for heads in trees.heads.to_lists()] == [1, 0]


def test_threads_share_a_parser_and_a_copy_agrees(parser):
    shared = Tokeniser(ParseSettings(**parser, raw=True))
    requests = [[f"我有{number}本书，" * number, "他也是。"] for number in range(12)]
    alone = [shared.parse(lines).to_arrow() for lines in requests]
    with ThreadPoolExecutor(4) as threads:
        assert [trees.to_arrow() for trees in threads.map(shared.parse, requests)] == alone
    assert pickle.loads(pickle.dumps(shared)).parse(requests[3]).to_arrow() == alone[3]


def test_without_a_parser_every_word_is_a_root():
    trees = Tokeniser(ParseSettings(parser="none")).parse(["It's  a\xa0b\t&lt;", ""])
    assert trees.words.to_lists() == [["It's", "a\xa0b", "&lt;"], []]
    assert trees.heads.to_lists() == [[0, 0, 0], []]
    assert trees.tags.to_lists() == trees.relations.to_lists() == [["_"] * 3, []]
    raw = Tokeniser(ParseSettings(parser="none", raw=True, language="en"))
    assert raw.parse(["It's <b>.", " "]).words.to_lists() == [["It", "'s", "<", "b", ">", "."], []]


@pytest.mark.parametrize("options", [{"parser": "none", "raw": True}, {"parser": "spacy"}])
def test_a_parser_asks_for_the_language_that_it_needs(options):
    with pytest.raises(DbicsError, match="needs the text's language"):
        Tokeniser(ParseSettings(**options)).parse(["text"])


def test_jobs_that_need_a_parser_refuse_none(tmp_path):
    paths = {"source": write(tmp_path / "text", "a, b\n"), "out": tmp_path / "out"}
    with pytest.raises(DbicsError, match="--parser none gives no trees"):
        parse(**paths, parser="none")
    with pytest.raises(DbicsError, match="--parser none gives no tags"):
        tokenize(**paths, tags=tmp_path / "tags", language="en", parser="none")
    assert [path.name for path in tmp_path.iterdir()] == ["text"]
    tokenize(**paths, language="en", parser="none")
    assert paths["out"].read_text() == "a , b\n"


def test_moses_segmenter_splits_and_joins_from_several_threads():
    segmenter = pickle.loads(pickle.dumps(MosesSegmenter("en-GB")))
    lines = [f'Mr. Li\'s "R&D" costs ${number}, no?' for number in range(40)]
    with ThreadPoolExecutor(4) as threads:
        sentences = list(threads.map(segmenter.split, lines))
        joined = list(threads.map(segmenter.join, sentences))
    assert " ".join(sentences[7]) == 'Mr. Li \'s " R & D " costs $ 7 , no ?'
    assert joined == [line.replace("&", " & ") for line in lines]
    assert segmenter.split(" ") == []
    assert segmenter.join([]) == ""


@pytest.fixture
def stanza_copy(stanza, tmp_path):
    """A copy of the tiny model's folder, and the language's entry in its list of models."""
    folder = shutil.copytree(stanza["parser_model"], tmp_path / "model")
    return folder, json.loads((folder / "resources.json").read_text())["zh-hans"]


def test_a_stopped_download_of_stanza_is_not_taken_for_a_model(stanza_copy):
    folder, entry = stanza_copy
    settings = ParseSettings(language="zh-hans", parser_model=str(folder))
    entry["pos"]["tiny"]["dependencies"] = [{"model": "pretrain", "package": "vectors"}]
    entry["pretrain"] = {"vectors": {"md5": hashlib.md5(b"whole").hexdigest()}}
    listing = write(folder / "resources.json", json.dumps({"zh-hans": entry}))
    assert not is_downloaded(settings, trees=True)
    (folder / "zh-hans/pretrain").mkdir()
    for vectors in ("who", "whole"):
        write(folder / "zh-hans/pretrain/vectors.pt", vectors)
        assert is_downloaded(settings, trees=True) == (vectors == "whole")
    write(listing, listing.read_text()[:-9])
    assert not is_downloaded(settings, trees=True)


@pytest.mark.parametrize("lemma", [{"lemma": "identity"}, {}])
def test_stanza_parses_a_language_without_a_lemmatiser(stanza_copy, tmp_path, lemma):
    folder, entry = stanza_copy
    shutil.rmtree(folder / "zh-hans/lemma")
    del entry["lemma"], entry["packages"]["default"]["lemma"]
    entry["packages"]["default"] |= lemma
    write(folder / "resources.json", json.dumps({"zh-hans": entry}))
    settings = ParseSettings(language="zh-hans", parser_model=str(folder))
    assert is_downloaded(settings, trees=True)
    (tree,) = StanzaPipeline(settings, trees=True).analyse([["他", "来", "了"]])
    assert [word.head for word in tree].count(0) == 1 and all(word.relation for word in tree)
