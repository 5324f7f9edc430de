import random
from dataclasses import asdict, replace

import pytest
from upath import UPath

from dbics.etl import export_phrases, extract, import_phrases, phrases
from dbics.etl.phrase_tables import phrases_job
from dbics.etl.phrase_tables.layout import TableLayout
from dbics.etl.phrase_tables.spelling import spell_sentences
from dbics.etl.runtime.files.manifests import read_manifest, write_manifest
from dbics.schemas import DbicsError, InputError
from dbics.schemas.manifest import GIVEN, NO_PARSER, Preprocessing
from dbics.schemas.sentences import Text
from tests.plain import files
from tests.plain import phrases as plain
from tests.strategies import repetitive_pairs
from tests.writing import linked_corpus, write

MODEL = "hier-mslr-bidirectional-fe"
LINE = "a b ||| x ||| 0.5 0.25 1 0.125 ||| 0-0 1-0 ||| 2 1 1 ||| |||\n"
TURNS = "a b ||| x ||| 0.5 0.25 0.125 0.125 0.25 0.25 0.25 0.25\n"


def exported(tables, folder):
    paths = folder / "phrase-table.gz", folder / f"reordering.{MODEL}"
    export_phrases(tables=tables, out=paths[0], reordering=paths[1])
    return paths


def built(folder, pairs, **settings):
    extract(**linked_corpus(folder, pairs), out=folder / "data", shard_pairs=70)
    phrases(data=folder / "data", out=folder / "tables", **settings)
    return folder / "tables"


def numbers(field):
    return pytest.approx([*map(float, field.split())], rel=1e-5)


@pytest.mark.parametrize("longest", [2, 7])
def test_the_tables_are_the_plain_ones(tmp_path, monkeypatch, longest):
    monkeypatch.setattr(phrases_job, "PART_TOKENS", 300)
    pairs = list(repetitive_pairs(random.Random(longest), 300))
    paths = exported(built(tmp_path, pairs, phrase_length=longest), tmp_path)
    found = {}
    for line, turns in zip(*map(files.lines, paths), strict=True):
        source, target, scores, links, counts = line.split(" ||| ")
        reordering = numbers(turns.removeprefix(f"{source} ||| {target} ||| "))
        found[source, target] = numbers(scores), files.links(links), numbers(counts), reordering
    assert dict(plain.tables(pairs, longest)) == found


def test_words_that_look_like_moses_markup_are_escaped(tmp_path):
    tables = built(tmp_path, [(["|||", "a b"], ["[x]", "&amp;"], [(0, 0), (1, 1)])])
    sides = {tuple(line.split(" ||| ")[:2]) for line in files.lines(exported(tables, tmp_path)[0])}
    assert sides >= {("&#124;&#124;&#124;", "&#91;x&#93;"), ("a\xa0b", "&amp;")}


def test_exported_tables_are_sorted_and_import_unchanged(real_tables, tmp_path):
    table, reordering = exported(real_tables, tmp_path)
    import_phrases(phrase_table=table, reordering=reordering, out=tmp_path / "tables")
    lines = list(files.lines(table))
    assert lines == sorted(lines, key=str.encode)
    for part in (real_tables / "pairs").iterdir():
        assert part.read_bytes() == (tmp_path / "tables/pairs" / part.name).read_bytes()


def test_tables_inherit_how_their_data_was_cut(tmp_path):
    data = UPath(tmp_path / "data")
    extracted = extract(**linked_corpus(tmp_path, [(["a"], ["x"], [(0, 0)])]), out=data)
    cut = Preprocessing(source_language="zh", target_segmenter="moses", parser="spacy")
    write_manifest(data, replace(extracted, preprocessing=asdict(cut)))
    phrases(data=data, out=tmp_path / "tables")
    assert Preprocessing.of(read_manifest(UPath(tmp_path / "tables"), "tables")) == cut


def test_imported_tables_record_given_tokens_and_no_parser(tmp_path):
    import_phrases(phrase_table=write(tmp_path / "table", LINE), out=tmp_path / "tables")
    recorded = Preprocessing.of(read_manifest(UPath(tmp_path / "tables"), "tables"))
    assert (recorded.source_segmenter, recorded.target_segmenter) == (GIVEN, GIVEN)
    assert recorded.parser == NO_PARSER


def test_a_table_as_windows_saves_it_imports_alike(tmp_path):
    table = write(tmp_path / "table", "\ufeff" + LINE.replace("\n", "\r\n"))
    import_phrases(phrase_table=table, out=tmp_path / "tables")
    export_phrases(tables=tmp_path / "tables", out=tmp_path / "out")
    assert (tmp_path / "out").read_text() == LINE.replace(" ||| |||", "")
    with pytest.raises(DbicsError, match="has no reordering table"):
        exported(tmp_path / "tables", tmp_path)


@pytest.mark.parametrize(
    ("line", "turns", "message"),
    [
        (LINE.replace(" 0.125", ""), TURNS, "table:2: malformed table"),
        (LINE.replace("0.5", "-0.7"), TURNS, "table:2: .* not logs"),
        (LINE.replace("0.5", "half"), TURNS, "table:2: malformed table"),
        (LINE.replace("1-0", "1-1"), TURNS, "table:2: link out of range"),
        (LINE.replace("x", ""), TURNS, "table:2: .* a phrase is empty"),
        (LINE, TURNS.replace(" 0.125", ""), "turns:2: .* hier-mslr"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, turns, message):
    table, turns = write(tmp_path / "table", LINE + line), write(tmp_path / "turns", TURNS + turns)
    with pytest.raises(InputError, match=message):
        import_phrases(
            phrase_table=table, reordering=turns, reordering_type=MODEL, out=tmp_path / "tables"
        )
    assert sorted(tmp_path.iterdir()) == [table, turns]


def test_a_reordering_table_of_no_name_needs_its_model_named(tmp_path):
    def imported(turns, **options):
        paths = {"phrase_table": write(tmp_path / "table", LINE), "out": tmp_path / "tables"}
        made = import_phrases(**paths, reordering=write(tmp_path / "turns", turns), **options)
        return TableLayout.of(made.counts).reordering_type

    assert imported(TURNS, reordering_type="mslr-bidirectional-fe") == "mslr-bidirectional-fe"
    for turns, name, message in [
        (TURNS, "", "name its model with --reordering-type"),
        (TURNS, "wbe-msd-bidirectional-fe", "turns:1: .* 6 probabilities"),
        (TURNS, "wbe-mslr-bidirectional-f", "is not supported"),
        (TURNS.replace("x", "y"), "mslr-bidirectional-fe", "has none of the pairs"),
    ]:
        with pytest.raises(DbicsError, match=message):
            imported(turns, reordering_type=name)


def test_a_token_stays_one_whatever_blanks_it_has():
    (phrase,) = spell_sentences(Text.from_lists([["a b", "\t", "", "c"]])).to_pylist()
    assert phrase.split(" ") == ["a\xa0b", "\xa0", "\xa0", "c"]
