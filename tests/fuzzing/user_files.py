"""The readers of a translator's files: corpora, glossaries, documents and candidates."""

from dbics.etl import extract
from dbics.scoring import rerank, translate
from tests.fuzzing.readers import Reader

_LANGUAGES = {"source_language": "zh", "target_language": "en"}


def _corpus(paths, sample, out, rng):
    extract([*paths.values()], **_LANGUAGES, parser="none", skip_bad=rng.random() < 0.5, out=out)


def _glossary(paths, sample, out, rng):
    (path,), written = paths.values(), sample / "written"
    translate(system=written / "system", source=written / "source", glossary=path, out=out)


def _document(paths, sample, out, rng):
    (path,) = paths.values()
    translate(system=sample / "written/system", source=path, out=out)


def _candidates(paths, sample, out, rng):
    rerank(system=sample / "written/system", **paths, combine=rng.random() < 0.5, out=out)


TMX = """<?xml version="1.0" encoding="UTF-8"?>
<tmx version="1.4"><header srclang="zh"/><body>
<tu><tuv xml:lang="zh"><seg>律师<bpt i="1">&lt;b&gt;</bpt>买<ept i="1">&lt;/b&gt;</ept></seg></tuv>
<tuv xml:lang="en-GB"><seg>The lawyer <hi>bought</hi><ph x="2">&lt;br/&gt;</ph></seg></tuv></tu>
<tu><tuv xml:lang="zh"><seg>画家 %s</seg></tuv>
<tuv xml:lang="en-GB"><seg>painter %s</seg></tuv></tu>
</body></tmx>
"""
XLIFF = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="zh" target-language="en"><body><group>
<trans-unit id="1"><source>律师<g id="1">买</g>了<x id="2"/></source>
<target state="final">The lawyer <g id="1">bought</g><x id="2"/></target></trans-unit>
<trans-unit id="2"><source>画家 &amp; <g id="1">律师</g></source></trans-unit>
</group></body></file></xliff>
"""
_XLIFF_2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="zh"
trgLang="en"><file id="f"><unit id="1"><segment><source>律师<pc id="1">买</pc><ph id="2"/></source>
<target>The lawyer <pc id="1">bought</pc><ph id="2"/></target></segment>
<segment><source>画家<cp hex="0007"/></source></segment></unit></file></xliff>
"""
TBX = """<martif type="TBX"><text><body><termEntry>
<langSet xml:lang="zh"><tig><term>律师</term></tig></langSet>
<langSet xml:lang="en"><tig><term>counsel</term></tig></langSet></termEntry></body></text></martif>
"""
_PO = r"""msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\nLanguage: en\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

#, c-format
msgctxt "menu"
msgid "律师买了%s。"
msgstr "The lawyer bought %s."

msgid "%d 画家\t"
msgid_plural "%d 画家"
msgstr[0] ""
msgstr[1] ""
"""
_HTML = """<!doctype html><meta charset="utf-8"><title>画家</title>
<p title="律师">律师<b>买</b>了&amp;<code>x</code><!-- y --><script>1<2</script><li>画家<br>
"""
_JSON = """{"menu": {"buy": "律师买了{{name}}。", "list": ["画家\\n", 1, null]},
"n_other": "{{count}} 画家", "icu": "{n, plural, =0 {律师} other {# 画家}}"}
"""
_MARKDOWN = """# 画家

> 1. 律师**买**了[画家](a.md "b")，`x` ![律师][c]
>    画家<br>

| 律师 | 画家 |
|---|---|

[c]: c.png
"""
_TABLES = {
    "a.tsv": "zh\ten\n律师\tlawyer\n画家 %s\tpainter %s\n",
    "a.csv": 'zh,en\n律师,"lawyer, ""x"""\n画家,painter\n',
    "a.jsonl": '{"translation": {"zh": "律师", "en": "lawyer"}}\n'
    '{"translation": {"zh": "画家 %s", "en": "painter %s"}}\n',
}
_CORPORA = _TABLES | {"a.tmx": TMX, "a.xlf": XLIFF, "b.xlf": _XLIFF_2, "a.po": _PO}
_DOCUMENTS = {"a.xlf": XLIFF, "b.xlf": _XLIFF_2, "a.po": _PO, "a.html": _HTML}
_DOCUMENTS |= {"a.json": _JSON, "a.md": _MARKDOWN}
_GLOSSARIES = {"a.tbx": TBX, "a.csv": _TABLES["a.csv"]}
_CANDIDATES = '{"source": "律师%s", "candidates": [{"text": "A lawyer %s", "score": -1}, "x"]}\n'

USER_READERS = {
    **{f"corpus {name}": Reader({name: text}, _corpus) for name, text in _CORPORA.items()},
    **{f"document {name}": Reader({name: text}, _document) for name, text in _DOCUMENTS.items()},
    **{f"glossary {name}": Reader({name: text}, _glossary) for name, text in _GLOSSARIES.items()},
    "corpus of JSON": Reader({"zh.json": _JSON, "en.json": _JSON.replace("画家", "a")}, _corpus),
    "candidates": Reader({"candidates": _CANDIDATES * 2}, _candidates),
}
