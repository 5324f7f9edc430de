"""A set of trained models that scores translations in memory."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from upath import UPath

from ..etl.alignment.aligner import ALIGNER_FOLDER, Aligner
from ..etl.runtime.files.manifests import read_manifest
from ..etl.runtime.files.paths import PathLike, as_paths
from ..etl.text.vocabulary import Vocabulary
from ..etl.writing.preprocessing import load_preprocessor
from ..etl.writing.span_classes import SpanClasses
from ..schemas.errors import DbicsError, InputError
from ..schemas.limits import MAX_TOKENS
from ..schemas.manifest import MOSES
from ..schemas.protocols import Feature
from ..schemas.ragged import Array, Ragged
from ..schemas.sentences import Hypotheses, Text, Trees
from .features.loading import load_feature
from .nbest.sources import SourceSentences
from .rescoring.fit_check import FitCheck
from .rescoring.model_subwords import ModelSubwords, read_model_subwords
from .rescoring.preparation import HypothesisPreparer, possible_tokenisers
from .rescoring.word_overlap import WordOverlap

Translation = str | Sequence[str]  # a line of text, or its tokens

_TOKEN = re.compile(r"[^ \t\r\n]+")  # as in a file, a no-break space does not end a token


@dataclass(frozen=True)
class Scorers:
    """Models that are loaded once, and then score any number of translations.

    Several threads may use one object at once, and it pickles, so a Spark stage can hold it.

        scorers = Scorers.load(["lm", "osm"])
        hypotheses = scorers.make_hypotheses(trees, [0, 0], ["One translation.", "Another."])
        values = scorers.score(hypotheses)  # [2, len(scorers.names)]
    """

    folders: tuple[UPath, ...]
    features: tuple[Feature, ...]  # for each folder
    preparer: HypothesisPreparer
    fit_check: FitCheck | None  # None if no model was trained on parallel text
    subwords: ModelSubwords  # which all the models share
    span_classes: SpanClasses | None = None  # None if their corpus had no protected spans

    @classmethod
    def load(
        cls,
        folders: PathLike | Iterable[PathLike],
        target_language: str | None = None,
        device: str = "cpu",
    ) -> Scorers:
        """Load model folders. The aligner and words of the first that has them serve for all.

        `target_language` is for tokenising translations. By default it is that model's own, and
        if it has none its words show how they were cut. `best` runs on the `device`.
        """
        groups = cls.load_groups(folders, target_language, device)
        if len(groups) > 1:
            first, second = (group.folders[0] for group in groups[:2])
            raise DbicsError(f"{first} and {second} read different subwords: load them apart")
        return groups[0] if groups else cls._from_features((), (), ModelSubwords(), target_language)

    @classmethod
    def load_groups(
        cls,
        folders: PathLike | Iterable[PathLike],
        target_language: str | None = None,
        device: str = "cpu",
    ) -> list[Scorers]:
        """Load model folders in order, as one object for each run that reads the same subwords."""
        paths = as_paths(folders)
        features = {path: load_feature(path, device) for path in paths}
        groups = []
        for subwords, run in groupby(paths, key=read_model_subwords):
            run_paths = tuple(run)
            run_features = tuple(features[path] for path in run_paths)
            groups.append(cls._from_features(run_paths, run_features, subwords, target_language))
        return groups

    @classmethod
    def _from_features(
        cls,
        paths: tuple[UPath, ...],
        features: tuple[Feature, ...],
        subwords: ModelSubwords,
        target_language: str | None,
    ) -> Scorers:
        """The scorers of some loaded models, which read the same subwords."""
        bilingual = next((path for path in paths if (path / ALIGNER_FOLDER).is_dir()), None)
        if bilingual is None:
            tokenisers = possible_tokenisers(target_language, MOSES)
            preparer = HypothesisPreparer(None, None, tokenisers, model_subwords=subwords.target)
            return cls(paths, features, preparer, fit_check=None, subwords=subwords)

        keep_case = read_manifest(bilingual, "model").settings["keep_case"]
        preprocessor = load_preprocessor(bilingual)
        language = target_language or preprocessor.target_language
        aligner = Aligner.load(bilingual / ALIGNER_FOLDER)
        target_vocabulary = Vocabulary.load(bilingual, "target")
        preparer = HypothesisPreparer(
            aligner=aligner,
            target_vocabulary=target_vocabulary,
            tokenisers=possible_tokenisers(language, preprocessor.segmenter),
            keep_case=keep_case,
            model_subwords=subwords.target,
        )
        fit_check = FitCheck(
            source_vocabulary=Vocabulary.load(bilingual, "source"),
            target_vocabulary=target_vocabulary,
            keep_case=keep_case,
            overlap=WordOverlap(aligner),
            span_classes=preprocessor.span_classes,
        )
        return cls(paths, features, preparer, fit_check, subwords, preprocessor.span_classes)

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each column of `score`. Two models of one kind give the same names."""
        return tuple(name for feature in self.features for name in feature.names)

    @property
    def needs_trees(self) -> bool:
        """Whether any model reads the source's trees. If none does, `Trees.from_words` serves."""
        return any(feature.needs_trees for feature in self.features)

    def check_needs_no_trees(self, advice: str = "give --trees") -> None:
        """Refuse to go on without trees if a model needs them, and name that model."""
        for folder, feature in zip(self.folders, self.features, strict=True):
            if feature.needs_trees:
                raise DbicsError(f"the model {folder} needs the source's trees: {advice}")

    def read_sources(self, trees: UPath | None, source: UPath | None) -> SourceSentences:
        """A test set's source in the words, or the pieces, that the models were trained on."""
        if self.subwords.source and source and not self.needs_trees:
            trees = None  # they may be other models' trees, over whole words
        sources = SourceSentences.read(trees, source, self.subwords.source)
        if not sources.has_trees:
            self.check_needs_no_trees()
        return sources

    def make_hypotheses(
        self,
        trees: Trees,
        sentence: Sequence[int] | Array,
        candidates: Sequence[Translation],
        tokenise: bool | None = None,
    ) -> Hypotheses:
        """Hypotheses to score, where `candidates[k]` translates row `sentence[k]` of the trees.

        Subword pieces are joined unless the models read them, and the words are force-aligned to
        their source. `tokenise` says whether the corpus's segmenter cuts them first. By default it
        does if these candidates, taken together, look less tokenised than the training text.
        """
        rows = np.asarray(sentence, np.int64)
        if rows.shape != (len(candidates),):
            raise DbicsError("give one sentence number for each candidate")
        source_lengths = trees.heads.lengths
        if ((rows < 0) | (rows >= len(source_lengths))).any():
            raise DbicsError(f"sentence numbers must be from 0 to {len(source_lengths) - 1}")

        target = _as_text(candidates)
        unprepared = Hypotheses(
            trees=trees,
            sentence=rows,
            target=target,
            links=Ragged.empty(len(rows), width=2),
            phrases=Hypotheses.unsegmented_phrases(source_lengths[rows], target.codes),
        )
        if tokenise is None:
            tokenise = self.preparer.needs_tokenising(target)
        return self.preparer.prepare(unprepared, tokenise)

    def score(self, hypotheses: Hypotheses) -> Array:
        """Every model's feature values for prepared hypotheses: [hypotheses, len(names)]."""
        shape = (len(hypotheses.sentence), len(self.names))
        if 0 in shape:
            return np.zeros(shape)
        masked = self.masked(hypotheses)
        return np.hstack([feature.score(masked) for feature in self.features])

    def masked(self, hypotheses: Hypotheses) -> Hypotheses:
        """The hypotheses as the features take them: with protected spans as their classes."""
        return self.span_classes.mask(hypotheses) if self.span_classes else hypotheses


def check_encodable(text: str, role: str, number: int) -> None:
    """Refuse a string that UTF-8 cannot hold, such as an argument in another encoding.

    The error names it by its role and number, as a line is named by its file.
    """
    try:
        text.encode()
    except UnicodeEncodeError as error:
        detail = f"character {error.start + 1} is not text; give it as UTF-8"
        raise InputError(role, number, "invalid UTF-8", detail) from None


def _as_text(candidates: Sequence[Translation]) -> Text:
    """The candidates' tokens, checked as a list's are. A string is cut at its spaces."""
    sentences = []
    for number, candidate in enumerate(candidates, 1):
        tokens = _TOKEN.findall(candidate) if isinstance(candidate, str) else list(candidate)
        check_encodable(" ".join(tokens), "candidate", number)
        if len(tokens) > MAX_TOKENS:
            detail = f"over {MAX_TOKENS} tokens"
            raise InputError("candidate", number, "hypothesis too long", detail)
        sentences.append(tokens)
    return Text.from_lists(sentences)
