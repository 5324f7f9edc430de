"""How good a new system is, on pairs that it has not seen."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from sacrebleu.metrics import CHRF

from ...scoring.evaluation.tokenisers import build_bleu
from ...scoring.system.novelty import MOST_FAMILIARITY

_EXAMPLES = 30  # about as many as the report shows, evenly spaced from the best to the worst
_LEAST_WORDS = 4_000  # with fewer in the references, chance alone moves BLEU by 3


class Example(NamedTuple):
    """A held-back sentence, with the system's translation and the corpus's."""

    source: str
    translation: str
    reference: str
    chrf: float


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """A system's scores on sentences that it did not learn from."""

    sentences: int
    bleu: float
    chrf: float
    exact: int  # translations that are their reference, letter for letter
    signature: str  # sacrebleu's, of BLEU
    examples: list[Example]  # evenly spread, from the best to the worst
    doubt: str  # why the scores say nothing of new text; empty if they are a forecast for it

    def scores(self) -> dict[str, Any]:
        """The figures, as a manifest holds them."""
        return {
            "sentences": self.sentences,
            "BLEU": round(self.bleu, 2),
            "chrF": round(self.chrf, 2),
            "exact": self.exact,
            "is_forecast": not self.doubt,
        }


def assess(
    sources: list[str],
    translations: list[str],
    references: list[str],
    tokenizer: str,
    familiarity: float,
) -> Assessment:
    """Score finished translations as sacrebleu does by default, case included.

    `familiarity` is the share of the sources' n-grams that the system learnt from.
    """
    bleu = build_bleu(tokenizer, force=True)
    corpus_bleu = bleu.corpus_score(translations, [references])
    chrf = CHRF()
    examples = []
    for source, translation, reference in zip(sources, translations, references, strict=True):
        score = chrf.sentence_score(translation, [reference]).score
        examples.append(Example(source, translation, reference, score))
    ranked = sorted(examples, key=lambda example: -example.chrf)
    return Assessment(
        sentences=len(examples),
        bleu=corpus_bleu.score,
        chrf=chrf.corpus_score(translations, [references]).score,
        exact=sum(example.translation == example.reference for example in examples),
        signature=str(bleu.get_signature()),
        examples=ranked[:: max(1, len(ranked) // _EXAMPLES)],
        doubt=_doubt(corpus_bleu.ref_len, familiarity),
    )


def _doubt(word_count: int, familiarity: float) -> str:
    """Why a score on so many words, which are so familiar, is no forecast. It is empty if it is."""
    if word_count < _LEAST_WORDS:
        return "too few pairs could be held back"
    if familiarity > MOST_FAMILIARITY:
        return "all the pairs are much like others in the corpus"
    return ""
