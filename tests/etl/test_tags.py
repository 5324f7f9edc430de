import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dbics.etl.writing.segmentation.protected import PLACEHOLDER, class_of_token
from dbics.etl.writing.segmentation.segmenter import Segmenter, join_tokens
from dbics.etl.writing.segmentation.sentences import split_sentences
from dbics.etl.writing.segmentation.tags import restore_tags, strip_tags, unwrap


def tokens_of(line):
    return Segmenter("en").split(line).tokens


def restored(source, target, linked_sources):
    kept, pairs = strip_tags(tokens_of(source))
    return join_tokens(restore_tags(tokens_of(target), pairs, linked_sources, len(kept)))


@pytest.mark.parametrize(
    ("line", "stripped"),
    [
        ("a <b>b</b> c", "a b c"),
        ("a <b><i>b</i></b>c", "a bc"),
        ("a<b> b </b>c", "a b c"),
        ("a <b></b>c", "a <b></b>c"),
        ("a {1>b {i>c<i}<1} {2}", "a b c {2}"),
        ("<p>a<br>b</p> <file>", "a<br>b <file>"),
        ("<b>a <i>b</b> c</i>", "a <i>b c</i>"),
    ],
)
def test_only_paired_tags_are_set_aside_and_their_spaces_stay(line, stripped):
    kept, _ = strip_tags(tokens_of(line))
    assert join_tokens(kept) == stripped


@pytest.mark.parametrize(
    ("source", "target", "linked_sources", "expected"),
    [
        ("the <b>red</b> car", "la voiture rouge", [[0], [2], [1]], "la voiture <b>rouge</b>"),
        ("<b>do not</b> go", "ne va pas", [[1], [2], [1]], "<b>ne va pas</b>"),
        ("<a>red <b>car</b></a> .", "auto rouge .", [[1], [0], [2]], "<a><b>auto</b> rouge</a> ."),
        ("<a>ice</a> <b>cream</b>", "glace", [[0, 1]], "<a>glace</a><b></b>"),
        ("need <b>to</b> go", "besoin de partir", [[0], [], [2]], "besoin <b>de</b> partir"),
        ("<b>a</b> b", "", [], "<b></b>"),
        (
            "<a>a b <x/></a> c d e",
            "A B C D E <x/>",
            [[0], [1], [3], [4], [5], [2]],
            "<a>A B C D E <x/></a>",
        ),
    ],
)
def test_tags_wrap_the_translation_of_what_they_wrapped(source, target, linked_sources, expected):
    assert restored(source, target, linked_sources) == expected


@given(st.lists(st.lists(st.integers(0, 5), max_size=3), max_size=8))
def test_any_links_leave_the_pairs_nested_as_they_were(linked_sources):
    source = "<a>u <b>v <c>w</c></b> <d>x</d></a> y <e>z</e>"
    result = restored(source, " ".join("m" * len(linked_sources)), linked_sources)
    tags = "".join(re.findall("<.*?>", result))
    inner = ["<b><c></c></b><d></d>", "<d></d><b><c></c></b>"]
    assert tags.replace("<e></e>", "", 1) in [f"<a>{each}</a>" for each in inner]
    assert tags.startswith("<e></e>") or tags.endswith("<e></e>")


@pytest.mark.parametrize(
    "sentences",
    [
        ["<b>Stop.</b> ", "Go on."],
        ["Stop. ", "<g1>Go on.</g1>"],
        ["<b>Stop. </b>", "Go on."],
        ["Stop. ", "<code>go</code> goes on."],
        ["Stop.", "<x1/>Go on.<x2/>or not."],
        ["停。", "<b>走。</b>"],
        ["Do <b>stop. Go</b> on."],
        ["Use e.g. <b>this</b> one."],
    ],
)
def test_sentences_are_found_through_tags_and_never_cut_inside_a_pair(sentences):
    assert split_sentences("".join(sentences), "en") == sentences


def test_only_a_pair_around_all_of_a_text_is_unwrapped():
    assert unwrap('<a href="x"> <b>Go.</b> </a>') == ('<a href="x"> ', "<b>Go.</b>", " </a>")
    assert unwrap("<b>Stop</b> or <b>go</b>") is None
    assert unwrap("<b> </b>") is None


@pytest.mark.parametrize(
    "parts",
    [
        ("<x1/>", "Go on", ""),
        ("<x1/><x2/> ", "<b>Go</b> on.", " <br>"),
        ("", "<x1/> <b>files</b> of <x2/> left", "<x3/>"),
        ("{1>", "Go.", "<1}"),
    ],
)
def test_lone_tags_outside_a_sentence_are_taken_off(parts):
    assert unwrap("".join(parts)) == parts


@pytest.mark.parametrize("text", ["<x1/> files", "<x1/>'s", "Open <x1/>", "<x1/>个", "<x1/><br>"])
def test_a_lone_tag_that_may_be_a_word_stays_in_its_sentence(text):
    assert unwrap(text) is None


@pytest.mark.parametrize("directive", ["%<PRIu64>", "%2$08<PRIx32>", "%ls", "%lc"])
def test_the_directives_of_c_catalogues_are_placeholders(directive):
    assert class_of_token(directive) == PLACEHOLDER
