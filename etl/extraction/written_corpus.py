"""The steps that turn a corpus as it is written into a data folder."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import KEYED_COUNTS, NUMBERED_TEXT_PAIRS, WORD_COUNTS
from ...schemas.manifest import Preprocessing
from ...schemas.protocols import Runner
from ...schemas.settings import ExtractSettings
from ..alignment.aligner import ALIGNER_FOLDER, Aligner
from ..formats.corpora.reader import CorpusReader
from ..formats.usable_pairs import check_usable
from ..parsing.pipelines import prepare_parser
from ..runtime.files.folders import OutputFolder
from ..runtime.files.parquet import shard_name, write_batch
from ..runtime.runners.loading import LoadingStage
from ..text.vocabulary import Vocabulary
from ..writing.morphology.known_words import count_known_words
from ..writing.morphology.unknown_words import Morphology
from ..writing.orthography.orthography import Orthography
from ..writing.preprocessing import load_preprocessor
from .shards import encode_strings, save_aligner
from .written_pairs import count_orthography, link_pairs, segment_pairs


def write_written_corpus(
    corpus: CorpusReader,
    preprocessing: Preprocessing,
    folder: OutputFolder,
    settings: ExtractSettings,
    runner: Runner,
) -> tuple[list[UPath], dict[str, Any]]:
    """Segment, align and store a corpus of untokenised text, in an unfinished data folder.

    Gives its shards and its manifest's counts. Beside the pairs, the folder gets the target's
    orthography and the source's morphology. A step that a stopped job finished is skipped.
    """
    preprocessor = load_preprocessor(folder.work, preprocessing)
    if preprocessing.runs_parser:  # its model is fetched once, before the workers load it
        prepare_parser(preprocessor.tokeniser.settings, trees=True)
    text_folder = folder.scratch / "text"
    store_text = partial(_store_text, corpus, text_folder, settings.shard_pairs)
    counts = folder.run_once("reading", store_text)
    texts = [text_folder / shard_name(index) for index in range(counts["shards"])]

    segment = partial(segment_pairs, preprocessor, settings.max_length)
    segmented = runner.map(segment, texts, folder.scratch / "segmented", processes=True)
    _count_sentences(segmented, counts, corpus, runner)

    folder.run_once("aligner", partial(save_aligner, segmented, False, folder, settings, runner))
    link = LoadingStage(link_pairs, partial(Aligner.load, folder.work / ALIGNER_FOLDER))
    linked = runner.map(link, segmented, folder.scratch / "linked")
    languages = preprocessor.source_language, preprocessing.target_language
    folder.run_once("orthography", partial(_save_orthography, linked, languages, folder, runner))

    shards, totals = encode_strings(linked, folder, runner, has_links=True)
    if totals["kept"] == 0:
        dropped = Counter(counts["dropped"])
        dropped["no links"] = counts["pairs"] - dropped.total()
        check_usable(counts["pairs"], dropped, corpus.paths[-1])
    folder.run_once("morphology", partial(_save_morphology, shards, folder.work, runner))
    return shards, counts | totals


def _store_text(corpus: CorpusReader, folder: UPath, shard_pairs: int) -> dict[str, Any]:
    """Store the corpus as shards of NUMBERED_TEXT_PAIRS, and count its pairs, drops and shards."""
    pair_count = 0
    shard_count = 0
    for pairs in corpus.batches(shard_pairs):
        ids = np.arange(pair_count, pair_count + len(pairs))
        numbered = pa.record_batch([ids, pairs["source"], pairs["target"]], NUMBERED_TEXT_PAIRS)
        write_batch(folder / shard_name(shard_count), numbered)
        pair_count += len(pairs)
        shard_count += 1
    pair_count += corpus.left_out.total()
    return {"pairs": pair_count, "dropped": dict(corpus.left_out), "shards": shard_count}


def _count_sentences(
    segmented: Sequence[UPath], counts: dict[str, Any], corpus: CorpusReader, runner: Runner
) -> None:
    """Add the pairs that segmenting left out to the counts, and refuse a corpus with no others."""
    dropped = Counter(counts["dropped"])
    sums = runner.sum_by_key(_count_distinct_ids, segmented, KEYED_COUNTS)
    unusable = counts["pairs"] - dropped.total() - sum(sums["count"].to_pylist())
    if unusable:
        dropped["too long"] += unusable
    counts["dropped"] = dict(dropped)
    check_usable(counts["pairs"], dropped, corpus.paths[-1])


def _count_distinct_ids(pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage that counts the corpus's pairs of which a shard holds at least one sentence."""
    return pa.record_batch([[0], [len(pairs["id"].unique())]], KEYED_COUNTS)


def _save_orthography(
    linked: Sequence[UPath], languages: tuple[str, str], folder: OutputFolder, runner: Runner
) -> None:
    """Learn how the target side is written, and save that."""
    observe = partial(count_orthography, languages[0])
    observed = runner.map(observe, linked, folder.scratch / "observed", processes=True)
    counts = runner.sum_by_key(_unchanged, observed, WORD_COUNTS)
    Orthography.from_counts(counts, *languages).save(folder.work)


def _unchanged(counts: pa.RecordBatch) -> pa.RecordBatch:
    """The stage for shards that hold counts already."""
    return counts


def _save_morphology(shards: Sequence[UPath], folder: UPath, runner: Runner) -> None:
    """Learn the source side's words and their regular forms, and save them."""
    source = Vocabulary.load(folder, "source")
    target = Vocabulary.load(folder, "target")
    Morphology.learn(count_known_words(runner, shards, source, target)).save(folder)
