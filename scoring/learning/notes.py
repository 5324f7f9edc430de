"""What a user must be told of a pair: that learning or withdrawing it will not do all it should."""

from collections.abc import Iterator, Sequence

from ...etl.formats.corpora.omissions import Pair
from ..glossaries.term_finder import GlossaryTerms
from ..system.matching_sentences import match_sentences
from ..system.memory import normalised_source
from ..system.pieces import cut_into_paragraphs, cut_into_sentences, untranslated, whole_text
from ..system.recall import Recall
from ..system.system import System

_FEW_PAIRS = 100  # whose sources are quicker to seek in each passage than it is to cut them all

Note = tuple[int, str]  # the index of a pair, and what is to be said of it


def overridden_by_glossary(pairs: Sequence[Pair], system: System) -> Iterator[Note]:
    """The pairs that the system will not give back, since they lack a term of its glossary."""
    if system.glossary is None:
        return
    recall = Recall(system, GlossaryTerms([system.glossary]))
    for index, terms in enumerate(recall.used_terms(pairs)):
        lacking = ", ".join(dict.fromkeys(f'"{term.source}"' for term in terms if not term.target))
        if lacking:
            yield index, f"the glossary overrides it, with another translation of {lacking}"


def kept_out_of_passages(
    pairs: Sequence[Pair], earlier: Sequence[Pair], system: System
) -> Iterator[Note]:
    """The pairs whose source is a sentence of an `earlier` passage that they cannot be put into."""
    indices = {normalised_source(source): index for index, (source, _) in enumerate(pairs)}
    newest = {normalised_source(source): target for source, target in earlier}
    if len(indices) <= _FEW_PAIRS:
        newest = {text: newest[text] for text in newest if any(each in text for each in indices)}
    kept_out = set()
    for source, target in newest.items():
        sentences = _sentences(source, system)
        if len(sentences) == 1 or source in indices or indices.keys().isdisjoint(sentences):
            continue
        matched = {part for part, _ in match_sentences(system.preprocessor, (source, target))}
        for sentence in indices.keys() & (set(sentences) - matched):
            if pairs[indices[sentence]][1] not in target:
                kept_out.add(indices[sentence])
    note = (
        "a learnt passage keeps its own translation of this sentence, since its sentences do not "
        "match up with its translation's: correct or withdraw that passage as a whole"
    )
    return ((index, note) for index in sorted(kept_out))


def built_in(pairs: Sequence[Pair], system: System) -> Iterator[Note]:
    """The pairs that the system was built with, which no withdrawal takes out."""
    remembered = system.memory.look_up([source for source, _ in pairs])
    for index, (_, target) in enumerate(pairs):
        if remembered[index] == target:
            yield index, "the system's corpus has it, so it comes back until a build without it"


def _sentences(text: str, system: System) -> list[str]:
    """A source text's sentences, as a translation cuts it."""
    paragraphs = cut_into_paragraphs(whole_text(text))
    pieces = cut_into_sentences(paragraphs, system.preprocessor, system.source_language)
    return [piece.source for piece in untranslated([pieces])]
