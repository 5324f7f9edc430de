"""Test sets in SGML and XML. The samples are model-written, in the campaigns' layouts."""

import pytest
from upath import UPath

from dbics.etl.formats.sgml import is_markup, read_segments
from dbics.schemas import InputError
from tests.writing import write

SGML = """<refset setid="x" srclang="Chinese" trglang="English">
<DOC docid="a" sysid="one">
<p><seg id=1> AT&T said 1 < 2 </seg>
<seg id="2">fish &amp; chips
and &copy more</seg></p>
</DOC>
<DOC sysid='two' docid='a'><seg id=2></seg><seg id=1>x &amp;lt; y</seg></DOC>
</refset>
"""
NIST_XML = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE mteval SYSTEM "mteval-xml-v1.3.dtd">
<mteval>
<refset refid="one"><doc docid="a"><seg id="1">AT&amp;T said 1 &lt; 2</seg>
<seg id="2">fish &amp; chips and &amp;copy more</seg></doc></refset>
<refset refid="two"><doc docid="a"><seg id="2"/><seg id="1">x &amp;lt; y</seg></doc></refset>
</mteval>
"""
WMT_XML = """<dataset id="x"><collection id="general"><doc id="a" origlang="zh">
<src lang="zh"><p><seg id="1">一</seg><seg id="2">二</seg></p></src>
<ref lang="en" translator="one"><p><seg id="1">AT&amp;T said 1 &lt; 2</seg>
<seg id="2">fish &amp; chips and &amp;copy more</seg></p></ref>
<ref lang="en" translator="two"><p><seg id="1">x &amp;lt; y</seg><seg id="2"></seg></p></ref>
<hyp system="s"><p><seg id="1">no</seg></p></hyp>
</doc></collection></dataset>
"""


@pytest.mark.parametrize("text", [SGML, NIST_XML, WMT_XML])
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_each_layout_gives_the_same_references(tmp_path, text, saved):
    path = UPath(write(tmp_path / "set", saved(text)))
    assert is_markup(path)
    assert read_segments(path, "reference") == {
        "one": {("a", "1"): "AT&T said 1 < 2", ("a", "2"): "fish & chips and &copy more"},
        "two": {("a", "1"): "x &lt; y", ("a", "2"): ""},
    }


def test_one_file_may_hold_both_sides(tmp_path):
    path = UPath(write(tmp_path / "set", WMT_XML))
    assert read_segments(path, "source") == {"": {("a", "1"): "一", ("a", "2"): "二"}}


def test_text_that_starts_with_a_tag_is_text(tmp_path):
    assert not is_markup(UPath(write(tmp_path / "text", "<b> is bold\n")))


@pytest.mark.parametrize(
    ("text", "side", "message"),
    [
        (SGML.replace("2 </seg>", "2"), "reference", "set:3: malformed test set"),
        (SGML.replace('id="2"', "id=1"), "reference", "set:4: repeated segment"),
        (NIST_XML.replace("AT&amp;T", "AT&T"), "reference", "set:4: malformed XML"),
        (SGML, "source", "set:1: not a test set's source"),
    ],
)
def test_a_fault_is_named_at_its_line(tmp_path, text, side, message):
    with pytest.raises(InputError, match=message):
        read_segments(UPath(write(tmp_path / "set", text)), side)
