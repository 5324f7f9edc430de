"""Learns the weights of `edits/acceptance.py`, and validates them by leaving out whole sets."""

import pickle
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from benchmarks.engine_sets import engine_sets
from benchmarks.measuring import row
from dbics.etl.runtime.files.paths import as_path
from dbics.schemas.sentences import Text
from dbics.scoring.engines.candidates import as_candidate_lists
from dbics.scoring.engines.editing import Editor
from dbics.scoring.engines.edits.acceptance import Features
from dbics.scoring.engines.edits.conventions import Conventions
from dbics.scoring.engines.engine_weights import EditingWeights
from dbics.scoring.engines.linked_candidates import CandidateLinker
from dbics.scoring.engines.passages import cut_passages
from dbics.scoring.evaluation.bleu import MATCHES, NGRAMS, References, bleu
from dbics.scoring.system.pieces import assemble, untranslated
from dbics.scoring.system.recall import Recall
from dbics.scoring.system.sentence_translator import Request
from dbics.scoring.system.system import System

THRESHOLDS = (0.5, 0.75, 1.0, 1.25)
NGRAM_COST = 0.6  # of the engine's precision, for each n-gram that an edit adds
MOST_GAIN = 4  # in matches of each order, so that no one edit decides the fit
NEEDLESS_COST = 0.15  # of an edit that gains nothing
RIGHT_SENTENCE_FACTOR = 5  # for an edit to a sentence that was its reference already
WEIGHT_DECAY = 3


class Trial(NamedTuple):
    """An engine's first lines, with every edit that could be made to them."""

    name: str
    editor: Editor
    output: object
    documents: list
    examined: list

    def statistics(self, texts, lines):
        references = References([[each] for each in self.output.references], "13a")
        return references.statistics(Text.from_lists([t.split() for t in texts]), np.array(lines))

    def examples(self):
        """Each edit's features, whether it gains, and how much that matters."""
        before, after, lines, features, shares = [], [], [], [], []
        examined = iter(self.examined)
        for line, pieces in enumerate(self.documents):
            own = [None if each.translation else next(examined) for each in pieces if each.source]
            texts = [each.translation and each.translation.text for each in pieces if each.source]
            texts = [
                text or each.rebuilt.engine_text for text, each in zip(texts, own, strict=True)
            ]
            for place, each in enumerate(own):
                for edit in each.edits if each else []:
                    edited = edit.proposal.applied_to(texts[place])
                    before.append(" ".join(texts))
                    after.append(" ".join([*texts[:place], edited, *texts[place + 1 :]]))
                    lines.append(line)
                    features.append(edit.features)
                    shares.append(len(each.edits) ** -0.5)
        old = self.statistics(before, lines)
        change = self.statistics(after, lines) - old
        precisions = old[:, MATCHES].sum(axis=0) / old[:, NGRAMS].sum(axis=0)
        gains = (change[:, MATCHES] - NGRAM_COST * precisions * change[:, NGRAMS]).mean(axis=1)
        was_right = np.array(before) == np.array(self.output.references)[lines]
        costs = np.abs(gains).clip(max=MOST_GAIN) + NEEDLESS_COST * (gains <= 0)
        costs *= np.where(was_right, RIGHT_SENTENCE_FACTOR, 1) * shares
        return np.array(features, float), gains > 0, costs

    def edited(self, weights, threshold):
        """The lines' translations under other weights."""
        documents = [[replace(piece) for piece in pieces] for pieces in self.documents]
        for piece, each in zip(untranslated(documents), self.examined, strict=True):
            edits = [e._replace(log_odds=np.dot(e.features, weights)) for e in each.edits]
            piece.translation = self.editor.edit(
                each._replace(edits=edits), EditingWeights(threshold)
            )
        return [assemble(pieces, self.editor.system.target_language) for pieces in documents]

    def summary(self, results):
        """The change in BLEU, and how many right sentences are changed."""
        lines = range(len(results))
        old = bleu(self.statistics(self.output.texts, lines).sum(axis=0))
        new = bleu(self.statistics([each.text for each in results], lines).sum(axis=0))
        return f"{new - old:+.2f}, {right_changed(self.output, results)}"


def right_changed(output, results):
    """How many of the lines that equal their reference are changed, exact matches aside."""
    changed = []
    for text, reference, result in zip(output.texts, output.references, results, strict=True):
        if text == reference and all(each.origin != "memory" for each in result.sentences):
            changed.append(result.text != text)
    return f"{sum(changed)} of {len(changed)}"


def trials(work, engine_set):
    """Each engine's trial. Its edits are kept in a file, which must go when their code changes."""
    system = System.open(as_path(engine_set.system))
    editor = Editor(system, CandidateLinker(system), Conventions.of_memory(system))
    for output in engine_set.outputs:
        first, _ = output.parts()
        name = f"{engine_set.name}.{output.engine}"
        path = work / f"{name}.edits.pickle"
        if not path.exists():
            lists = as_candidate_lists(first.candidates, len(first.sources))
            documents, lists = cut_passages(first.sources, lists, Recall(system, None))
            lines = [piece.source for piece in untranslated(documents)]
            examined = editor.examine(lines, lists, Request(threads=1))
            path.write_bytes(pickle.dumps((documents, examined)))
        yield Trial(name, editor, first, *pickle.loads(path.read_bytes()))


def regress(examples_by_set):
    """The weights of a logistic regression, in which a set of many engines counts for less."""
    parts = [(x, y, costs / len(each) ** 0.5) for each in examples_by_set for x, y, costs in each]
    features, gains, costs = map(np.concatenate, zip(*parts, strict=True))

    def loss_and_gradient(weights):
        log_odds = features @ weights
        loss = costs @ (np.logaddexp(0, log_odds) - gains * log_odds)
        gradient = features.T @ (costs * (scipy.special.expit(log_odds) - gains))
        return loss + WEIGHT_DECAY * weights @ weights / 2, gradient + WEIGHT_DECAY * weights

    start = np.zeros(len(Features._fields))
    return scipy.optimize.minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x


def fit(work):
    by_set = {each.name: list(trials(work, each)) for each in engine_sets(work)}
    examples = {name: [trial.examples() for trial in each] for name, each in by_set.items()}
    row("Left out", *THRESHOLDS)
    for name, own in by_set.items():
        weights = regress([each for other, each in examples.items() if other != name])
        for trial in own:
            row(trial.name, *(trial.summary(trial.edited(weights, each)) for each in THRESHOLDS))
    print(Features(*regress(examples.values()).round(2).tolist()))
