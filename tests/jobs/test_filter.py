"""`score` and `filter` keep every record's place, in every format, and `build` can filter."""

import bz2
import gzip
import json
import zipfile
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from upath import UPath

from dbics.jobs.building.held_back import EVERYTHING, CorpusParts, split_corpus
from dbics.jobs.building.request import BuildRequest
from dbics.schemas import DbicsError
from dbics.schemas.build_settings import BuildSettings
from dbics.scoring import filter_corpus
from tests.writing import flags, write

LANGUAGES = {"source_language": "en", "target_language": "fr"}
KEPT, REJECTED, BOTH = "kept", "rejected", "both"

# Each file as its pieces, with the output that each must go to. These are too few pairs to learn
# from, so the checks decide.
FILES = {
    "a.tsv": [
        (BOTH, "Glossary\r\nid\ten\tfr\r\n"),
        (KEPT, '1\tSay "yes"\tDis oui \r\n'),
        (REJECTED, "2\tPage 3\tPage 4\r\n3\tOpen\t\r\n\r\n4\ta\tb\tc\r\n"),
        (KEPT, "5\tClose\tFermer"),
    ],
    "headless.tsv": [(REJECTED, "Open\t\n\t\n"), (KEPT, "Close\tFermer\n")],
    "a.csv": [
        (BOTH, "sep=;\nfr;en;note\n"),
        (REJECTED, '"Page\n4";"Page\n3";x\n'),
        (KEPT, '"Été;\nenfin";Summer;""""\n'),
    ],
    "a.jsonl": [
        (KEPT, '{"translation": {"en": "Open", "fr": "Ouvrir"},  "id": [1]}\n'),
        (REJECTED, '{"translation": {"en": "Hello %s", "fr": "Bonjour"}}\n{"broken\nnone\n'),
        (KEPT, '{"translation": {"en": "Summer", "fr": "\\u00c9t\\u00e9"}}\n'),
    ],
    "a.po": [
        (BOTH, '# Credits\nmsgid ""\nmsgstr "Language: fr\\n"\n\n'),
        (REJECTED, '#: a.c:1\nmsgid "Hello %s"\nmsgstr "Bonjour"\n\n'),
        (KEPT, '#. A note\nmsgctxt "menu"\nmsgid "Open"\nmsgstr ""\n"Ouvrir"\n\n'),
        (REJECTED, '#, fuzzy\nmsgid "Shut"\nmsgstr "Fermer"\n\nmsgid "New"\nmsgstr ""\n\n'),
        (REJECTED, 'msgid "A day"\nmsgid_plural "%d days"\nmsgstr[0] "Un jour"\nmsgstr[1] "J"\n\n'),
        (KEPT, '#~ msgid "Old"\n#~ msgstr "Vieux"\n'),
    ],
    "a.tmx": [
        (BOTH, '<?xml version="1.0"?>\n<!DOCTYPE tmx SYSTEM "t.dtd">\n<tmx><header a="b"/><body>'),
        (KEPT, '\n <tu tuid="1"><note><![CDATA[<tu>]]></note><tuv xml:lang="en"><seg>A &amp; b'),
        (KEPT, '</seg></tuv><tuv xml:lang="fr"><seg>&#201;té</seg></tuv></tu>'),
        (BOTH, "<!-- <tu> -->"),
        (REJECTED, '\n <tu/>\n <tu><tuv xml:lang="en"><seg>Page 3</seg></tuv>'),
        (REJECTED, '<tuv xml:lang="fr"><seg>Page 4</seg></tuv></tu>'),
        (
            KEPT,
            '<tu><tuv xml:lang="en"><seg>3</seg></tuv><tuv xml:lang="de"><seg>4</seg></tuv></tu>',
        ),
        (BOTH, "\n</body></tmx>\n"),
    ],
    "a.xlf": [
        (BOTH, '<xliff version="1.2"><file source-language="en" target-language="fr"><group>'),
        (REJECTED, "<trans-unit><source>Open</source></trans-unit>"),
        (KEPT, '<trans-unit translate="no"><source>dbics</source></trans-unit>'),
        (BOTH, "</group>"),
        (KEPT, "<trans-unit><source>Close</source><target>Fermer</target></trans-unit>"),
        (BOTH, "</file></xliff>"),
    ],
    "b.xlf": [
        (BOTH, '<x:xliff xmlns:x="urn:x" srcLang="fr" trgLang="en"><x:file>'),
        (
            REJECTED,
            "<x:unit><x:segment><x:source>Oui</x:source><x:target>Yes</x:target></x:segment>",
        ),
        (REJECTED, "<x:segment><x:source>3</x:source><x:target>4</x:target></x:segment></x:unit>"),
        (KEPT, "<x:unit><x:segment><x:source>Non</x:source><x:target>No</x:target></x:segment>"),
        (KEPT, "<x:segment><x:source>Si</x:source></x:segment></x:unit>"),
        (BOTH, "</x:file></x:xliff>"),
    ],
}


def text_of(name, *parts):
    return "".join(text for part, text in FILES[name] if not parts or part in (BOTH, *parts))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", FILES)
def test_each_record_goes_to_one_output_as_it_is_spelt(name, encoding, tmp_path):
    corpus = tmp_path / name
    corpus.write_bytes(text_of(name).encode(encoding))
    outputs = {"out": tmp_path / KEPT, "rejected": tmp_path / REJECTED}
    named = "cp1252" if encoding == "cp1252" else ""
    filter_corpus(corpus, **outputs, **LANGUAGES, skip_bad=True, encoding=named)
    for part in (KEPT, REJECTED):
        assert (tmp_path / part).read_bytes() == text_of(name, part).encode(encoding)
    assert len(list(tmp_path.iterdir())) == 3


def test_parquet_keeps_its_columns_and_metadata(tmp_path):
    columns = {"en": ["Page 3", None, "Open"], "fr": ["Page 4", "a", "Ouvrir"], "n": [[1], [], [3]]}
    table = pa.table(columns, metadata={"origin": "a test"})
    pq.write_table(table, tmp_path / "a.parquet")
    outputs = {"out": tmp_path / "b.parquet", "rejected": tmp_path / "c.parquet"}
    counts = filter_corpus(tmp_path / "a.parquet", **outputs, **LANGUAGES)
    assert counts == {"kept": 1, "rejected": {"other numbers": 1, "empty": 1}}
    assert pq.read_table(outputs["out"]) == table[2:]
    assert pq.read_table(outputs["rejected"]) == table[:2]
    assert pq.read_schema(outputs["out"]).metadata[b"origin"] == b"a test"


def test_a_folder_gives_a_folder(tmp_path):
    german = text_of("a.po").replace("Language: fr", "Language: de")
    (tmp_path / "in/de").mkdir(parents=True)
    write(tmp_path / "in/de/a.po", german)
    (tmp_path / "in/a.po.bz2").write_bytes(bz2.compress(text_of("a.po").encode()))
    with zipfile.ZipFile(tmp_path / "in/more.zip", "w") as archive:
        archive.writestr("/x/a.tmx", text_of("a.tmx"))
    for _ in range(2):
        outputs = {"out": tmp_path / KEPT, "rejected": tmp_path / REJECTED}
        filter_corpus(tmp_path / "in", **outputs, **LANGUAGES)
    for part in (KEPT, REJECTED):
        catalogue = bz2.decompress((tmp_path / part / "a.po.bz2").read_bytes())
        assert catalogue.decode() == text_of("a.po", part)
        assert (tmp_path / part / "more/x/a.tmx").read_text() == text_of("a.tmx", part)
    assert (tmp_path / KEPT / "de/a.po").read_text() == german
    assert not (tmp_path / REJECTED / "de").exists()


def test_two_sides_give_two_sides_or_a_table(dbics, tmp_path):
    source = write(tmp_path / "a.en", "Open\n\nPage\t3\nIt has 2 parts\n")
    target = write(tmp_path / "a.fr", "Ouvrir\nFermer\nPage 4\nIl a deux parties\n\n")
    outputs = {"out": tmp_path / "b.gz", "rejected": tmp_path / "c.tsv", "scores": "-"}
    options = flags(source=source, target=target, **outputs, **LANGUAGES, threshold=0.95)
    done = dbics("filter", *options)
    assert done.stdout == "1.0000\t\n0.0000\tempty\n0.1000\tother numbers\n0.9000\t\n"
    assert "Records kept: 1. Rejected: 3." in done.stderr
    assert "below the threshold: 1" in done.stderr
    assert gzip.decompress((tmp_path / "b.en.gz").read_bytes()) == b"Open\n"
    assert gzip.decompress((tmp_path / "b.fr.gz").read_bytes()) == b"Ouvrir\n"
    assert outputs["rejected"].read_text().startswith("\tFermer\nPage 3\tPage 4\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "a.tsv"}, "is or contains the input"),
        ({"out": "b.tmx"}, "is TSV"),
        ({"rejected": "b.tsv"}, "two outputs"),
        ({"corpus": "."}, "must be a folder"),
        ({"corpus": ".", "out": "clean"}, "inside the input"),
        ({"corpus": "empty.tsv"}, "holds no pairs"),
        ({"source": "a.tsv"}, "either a corpus, or"),
        ({"target_language": ""}, "give --source-language"),
        ({"threshold": 2}, "threshold"),
        ({}, r"a.tsv:7: too many cells"),
    ],
)
def test_a_refusal_writes_nothing(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs = {write(tmp_path / "a.tsv", text_of("a.tsv")), write(tmp_path / "empty.tsv", "")}
    with pytest.raises(DbicsError, match=message):
        filter_corpus(**{"corpus": "a.tsv", "out": "b.tsv"} | LANGUAGES | options)
    assert set(tmp_path.iterdir()) == inputs


def test_score_writes_a_line_for_each_line(dbics, small_system, tmp_path):
    source = "The function returns the value of the object."
    target = "La fonction renvoie la valeur de l'objet."
    rows = [{"en": source, "fr": each} for each in ("", target, source, None, target)]
    lines = [json.dumps(row) for row in rows]
    corpus = write(tmp_path / "a.jsonl", "\n".join([*lines[:2], "", "{", *lines[2:]]))
    done = dbics("score", corpus, "--skip-bad", *flags(system=small_system, out=tmp_path / "out"))
    scores = [line.split("\t") for line in (tmp_path / "out").read_text().splitlines()]
    reasons = ["empty", "", "empty", "malformed JSON", "untranslated", "empty", ""]
    assert [reason for _, reason in scores] == reasons
    assert float(scores[1][0]) > 0.9
    assert done.stdout.startswith("Pairs scored: 7. Low: 5.\n  empty: 3\n")


def test_build_reads_only_the_pairs_that_pass(memory_file, tmp_path):
    sources = [line.split("\t")[0] for line in memory_file.read_text().splitlines()]
    copied = [f"{source} And so on." for source in sources[:30]]
    bad = write(tmp_path / "bad.tsv", "".join(f"{text}\t{text}\n" for text in copied) + "a\t\n")
    request = BuildRequest(
        corpus=[UPath(memory_file), UPath(bad)],
        files={},
        texts=[],
        glossary=None,
        settings=BuildSettings(**LANGUAGES, filter=True),
    )
    parts = CorpusParts(UPath(tmp_path / "parts"))
    counts = split_corpus(request.read_pairs(UPath(tmp_path / "filter"), None), parts, True)
    kept = parts.source(EVERYTHING).read_text().splitlines()
    assert counts["pairs"] == 531 == len(kept) + Counter(counts["left_out"]).total()
    assert len(kept) > 480 and not set(kept) & set(copied)
