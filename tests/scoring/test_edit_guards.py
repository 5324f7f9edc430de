"""What a memory shows of address, particles and dropped words, on texts that are linked by hand."""

import pyarrow as pa
import pytest

from dbics.scoring.engines.edits.address import Address
from dbics.scoring.engines.edits.guards import drops_a_word, splits_a_word
from dbics.scoring.engines.edits.invariants import is_safe
from dbics.scoring.engines.edits.linked_text import LinkedText, Word
from dbics.scoring.engines.edits.proposals import propose, with_ending_of
from dbics.scoring.system.concordance import ClosePair, Concordance

PAIRS = [
    ("you tap your account", "Sie tippen auf Ihr Konto"),
    ("plug it", "Schließen Sie es an"),
    ("today it works", "Heute geht es"),
    *9 * [("good", "Gut")],  # so that only "Sie" is a common word of address
]
MEMORY = Concordance(*(pa.array(side) for side in zip(*PAIRS * 12, strict=True)))


def linked(text, source=""):
    """A text of words such as `du/you`, each with any source word after a slash."""
    words, start = [], 0
    for position, token in enumerate(text.split()):
        spelling, *sources = token.split("/")
        positions = frozenset([position] if sources else [])
        words.append(Word(spelling, " ", start, positions, *[frozenset(sources)] * 2))
        start += len(spelling) + 1
    return LinkedText(source.split(), words)


def edits(engine, version):
    """Each proposal by its new text."""
    return {each.new: each for each in propose(engine.words, linked(version).words)}


def test_the_address_changes_as_a_whole_or_not_at_all():
    engine = linked("du/you tippst/tap auf dein/your Konto/account")
    proposals = edits(engine, "Sie/you tippen/tap auf Ihr/your Konto/account")
    address = Address.of(MEMORY, engine)
    mixed = {new: address.is_mixed_by(each) for new, each in proposals.items()}
    assert mixed == {"Sie tippen": True, "Ihr": True, "Sie tippen auf Ihr": False}
    assert address.is_corrected_by(proposals["Sie tippen auf Ihr"])


def test_a_text_with_the_memorys_address_has_no_rivals():
    engine = linked("Sie/you klicken/tap auf Ihr/your Profil/account")
    (edit,) = edits(engine, "Sie/you tippen/tap auf Ihr/your Profil/account").values()
    address = Address.of(MEMORY, engine)
    assert not address.is_mixed_by(edit) and not address.is_corrected_by(edit)


@pytest.mark.parametrize(
    ("text", "version", "splits"),
    [
        ("Stecken/plug Sie es/it ein/plug", "Schließen/plug Sie es/it an", True),
        ("Verbinden/plug Sie es/it", "Schließen/plug Sie es/it", True),
        ("Stecken/plug Sie es/it an", "Schließen/plug Sie es/it an", False),
    ],
)
def test_a_verb_changes_only_with_its_particle(text, version, splits):
    engine = linked(text)
    proposals = edits(engine, version)
    support = [ClosePair(*PAIRS[1], 1.0)]
    assert splits_a_word(MEMORY, engine, proposals.pop("Schließen"), support) == splits
    whole = [each for each in proposals.values() if each.is_whole]
    assert not any(splits_a_word(MEMORY, engine, each, support) for each in whole)


@pytest.mark.parametrize(("new", "drops"), [("gut", True), ("jetzt/today", False)])
def test_the_usual_word_gives_way_only_to_another_for_its_source(new, drops):
    engine = linked("Es/it geht/works heute/today")
    (edit,) = edits(engine, f"Es/it geht/works {new}").values()
    assert drops_a_word(MEMORY, engine, edit) == drops


@pytest.mark.parametrize(("source", "ending"), [("good ?", "?"), ("good", "?"), ("good !", "!")])
def test_a_version_brings_its_final_mark_only_if_the_source_has_that(source, ending):
    version = with_ending_of(linked("Prima ?", source), linked("Gut !").words)
    assert [word.text for word in version] == ["Gut", ending]


@pytest.mark.parametrize(
    ("version", "safe"),
    [("Nimm 2,5 kg", True), ("nimm 2,5 kg", False), (", 2,5 kg", False), ("Gib 2.5 kg", False)],
)
def test_an_edit_keeps_the_first_capital_and_a_numbers_separators(version, safe):
    (edit,) = edits(linked("Gib 2,5 kg"), version).values()
    assert is_safe("Add 2.5 kg", "Gib 2,5 kg", edit) == safe
