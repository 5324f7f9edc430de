"""How good a new system is, on pairs that it has not seen."""

from dataclasses import dataclass

from sacrebleu.metrics import BLEU, CHRF

from ...scoring.evaluation.tokenisers import bleu_tokenizer
from ...scoring.reports.build_report import Assessment, Example

_EXAMPLES = 30  # about as many as the report shows, evenly spaced from the best to the worst


@dataclass(frozen=True)
class HeldBackPairs:
    """Sentences that a system was neither trained nor tuned on, and their references."""

    sources: list[str]
    references: list[str]


def assess(
    test: HeldBackPairs, translations: list[str], language: str, tokenized: bool
) -> Assessment:
    """Score finished translations as sacrebleu does by default, case included."""
    bleu = BLEU(tokenize=bleu_tokenizer(language, tokenized), force=True)
    chrf = CHRF()
    examples = []
    for source, translation, reference in zip(
        test.sources, translations, test.references, strict=True
    ):
        score = chrf.sentence_score(translation, [reference]).score
        examples.append(Example(source, translation, reference, score))
    ranked = sorted(examples, key=lambda example: -example.chrf)
    return Assessment(
        sentences=len(examples),
        bleu=bleu.corpus_score(translations, [test.references]).score,
        chrf=chrf.corpus_score(translations, [test.references]).score,
        exact=sum(example.translation == example.reference for example in examples),
        signature=str(bleu.get_signature()),
        examples=ranked[:: max(1, len(ranked) // _EXAMPLES)],
    )
