"""How each counted model spells a pair."""

import numpy as np
import pytest
from hypothesis import given

from dbics.schemas import DbicsError
from dbics.schemas.labellings import Labelling
from dbics.schemas.ragged import Ragged
from dbics.schemas.sentences import Hypotheses, Text, Trees
from dbics.training.sequences.bilingual import BilingualTokens
from dbics.training.sequences.operations import Operations
from dbics.training.sequences.units import UnitTokens
from tests import strategies
from tests.plain import files
from tests.plain import operations as plain


def pair(source, target, links, heads=None):
    """A word's tag is its capitals, and its relation is `r` and the word."""
    labels = source, [word.upper() for word in source], [f"r{word}" for word in source]
    words, tags, relations = (Text.from_lists([row]) for row in labels)
    trees = Trees(words, Ragged.from_lists([heads or range(len(source))]), tags, relations)
    text = Text.from_lists([target])
    phrases = Hypotheses.unsegmented_phrases(trees.heads.lengths, text.codes)
    return Hypotheses(trees, np.zeros(1, int), text, Ragged.from_lists([links], 2), phrases)


def spelt(sequences, form=0):
    codes, spellings = sequences.forms[form]
    return spellings.take(codes).to_pylist()


@pytest.mark.parametrize(
    ("source", "target", "links", "wanted"),
    [
        ("a b", "B A", "0-1 1-0", "gap B:b back1 A:a"),
        ("a b c", "B A C", "0-1 1-0 2-2", "gap B:b back1 A:a forward C:c"),
        ("a b c", "X B", "0-0 2-0 1-1", "X:a+c gap more back1 B:b"),
        ("a b", "X B Y", "0-0 0-2 1-1", "X+Y:a B:b"),
        ("u a v b", "N A M B", "1-1 3-3", "_INS_u _DEL_N A:a _INS_v _DEL_M B:b"),
        ("a b", "X N Y B", "0-0 0-2 1-3", "X+Y:a _DEL_N B:b"),
        ("a b c", "C B A", "0-2 1-1 2-0", "gap C:c back1 gap B:b back1 A:a"),
        ("a b", "A B", "", "_INS_a _INS_b _DEL_A _DEL_B"),
        ("a b c d", "B D A C", "0-2 1-0 2-3 3-1", "gap B:b gap D:d back2 A:a forward back1 C:c"),
    ],
)
def test_operations_are_those_of_moses(source, target, links, wanted):
    def in_full(short):
        if ":" in short:
            return "_TRANS_" + short.replace(":", "_TO_").replace("+", "^_^")
        names = {"gap": "_INS_GAP_", "forward": "_JMP_FWD_", "more": "_CONT_CEPT_"}
        return names.get(short, short.replace("back", "_JMP_BCK_"))

    found = Operations()(pair(source.split(), target.split(), files.links(links)))
    assert spelt(found) == [in_full(short) for short in wanted.split()]


@given(strategies.pairs(12))
def test_operations_and_their_measures_match_a_table_of_gaps(example):
    source, _, target, links = example
    found = Operations()(pair(source, target, links))
    assert (spelt(found), found.measures[0].tolist()) == plain.operations(source, target, links)


def test_no_word_passes_for_an_operation():
    assert spelt(Operations()(pair(["GAP_"], [], []))) == ["_INS_GAP&#95;"]


@pytest.mark.parametrize(
    ("labelling", "wanted"),
    [
        ("Lex•Lex", ["a|c||x", "||y", "b||z"]),
        ("pos->pos*lex", ["B|A|A|C||x", "||y", "&root;|B||z"]),
        ("Lex → Pos → Rel • Lex", ["&root;|B|ra|b|A|rc||x", "||y", "&root;|&root;|rb||z"]),
    ],
)
def test_a_token_is_a_target_word_with_all_its_source_words(labelling, wanted):
    example = pair([*"abc"], [*"xyz"], [(2, 0), (0, 0), (1, 2), (1, 2)], heads=[2, 0, 1])
    assert spelt(BilingualTokens(Labelling.parse(labelling), None)(example)) == wanted


@pytest.mark.parametrize("text", ["Pos", "Pos•Rel", "Word•Lex", "•Lex", "Pos•Pos•Pos"])
def test_a_labelling_in_another_notation_is_refused(text):
    with pytest.raises(DbicsError, match="is not like"):
        Labelling.parse(text)


def test_a_unit_backs_off_through_coarser_forms():
    found = UnitTokens(literal=False)(pair([*"psac"], [*"xy"], [(2, 0)], heads=[0, 1, 1, 3]))
    assert [spelt(found, form) for form in range(len(found.forms))] == [
        ["0||x|y||p||s||a||c"],
        ["1||x|y||p||a||c"],
        ["2||x|y||p||a"],
        ["3||x|y||P||a"],
        ["4||x|y||a"],
        ["5||x|y||A"],
    ]
