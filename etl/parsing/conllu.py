"""A parser's analyses in CoNLL-U's terms: as its text, or as the trees that it would read as."""

from collections.abc import Sequence

from ...schemas.ragged import Ragged
from ...schemas.sentences import Text, TokenAnalysis, Trees

_ABSENT = "_"  # CoNLL-U's mark for a column without a value


def format_conllu(sentence_id: int, words: Sequence[str], analyses: Sequence[TokenAnalysis]) -> str:
    """One sentence as a CoNLL-U paragraph. An empty sentence gives the comment alone."""
    lines = [f"# sent_id = {sentence_id}\n"]
    for number, (word, analysis) in enumerate(zip(words, analyses, strict=True), start=1):
        tags = f"{format_label(analysis.coarse_tag)}\t{format_label(analysis.tag)}"
        dependency = f"{analysis.head}\t{format_label(analysis.relation)}"
        lines.append(f"{number}\t{word}\t_\t{tags}\t_\t{dependency}\t_\t_\n")
    return "".join(lines) + "\n"


def as_trees(
    sentences: Sequence[Sequence[str]], analyses: Sequence[Sequence[TokenAnalysis]]
) -> Trees:
    """The trees that writing these sentences as CoNLL-U and reading them back would give."""
    heads = []
    tags = []
    relations = []
    for sentence in analyses:
        heads.append([word.head for word in sentence])
        tags.append([_finest_tag(word) for word in sentence])
        relations.append([format_label(word.relation) for word in sentence])
    return Trees(
        words=Text.from_lists(sentences),
        heads=Ragged.from_lists(heads),
        tags=Text.from_lists(tags),
        relations=Text.from_lists(relations),
    )


def format_label(label: str | None) -> str:
    """A tag or a relation as a CoNLL-U column, which is never empty and holds no space."""
    return label.replace(" ", "_") if label else _ABSENT


def _finest_tag(word: TokenAnalysis) -> str:
    """The language's own tag (XPOS) if the word has one, or else the universal tag (UPOS)."""
    tag = format_label(word.tag)
    return format_label(word.coarse_tag) if tag == _ABSENT else tag


def format_trees(trees: Trees) -> str:
    """Trees as CoNLL-U paragraphs, each numbered by its place among them."""
    paragraphs = []
    tags = trees.tags.to_lists()
    heads = trees.heads.to_lists()
    relations = trees.relations.to_lists()
    for row, words in enumerate(trees.words.to_lists()):
        analyses = list(map(TokenAnalysis, tags[row], tags[row], heads[row], relations[row]))
        paragraphs.append(format_conllu(row + 1, words, analyses))
    return "".join(paragraphs)
