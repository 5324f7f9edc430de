"""The steps that turn a corpus as it is written into a data folder."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import NUMBERED_TEXT_PAIRS, WORD_COUNTS
from ...schemas.manifest import Preprocessing
from ...schemas.protocols import Runner
from ...schemas.settings import ExtractSettings
from ..alignment.aligner import ALIGNER_FOLDER, Aligner
from ..formats.corpora.reader import CorpusReader
from ..formats.corpora.written_table import WrittenRows, WrittenTable
from ..formats.usable_pairs import check_usable
from ..meaning.learning import learn_meanings
from ..parsing.parse_job import prepare_workers
from ..runtime.files.outputs import remove
from ..runtime.files.parquet import as_batch, shard_name, write_batch
from ..runtime.runners.loading import LoadingStage
from ..runtime.runners.sums import stored_counts
from ..text.vocabulary import Vocabulary
from ..writing.morphology.compound_learning import count_target_words, learn_compounds
from ..writing.morphology.compounds import Compounds
from ..writing.morphology.known_words import count_known_words
from ..writing.morphology.unknown_words import Morphology
from ..writing.orthography.orthography import Orthography
from ..writing.preprocessing import load_preprocessor
from ..writing.preprocessor import Preprocessor
from ..writing.segmentation.rule_learning import count_evidence, learn_rules
from ..writing.segmentation.rules import CuttingRules
from .data_folder import ORTHOGRAPHY_COUNTS, SHARDS
from .data_output import DataOutput
from .kept_pairs import check_new, keep_pairs
from .reusable_stages import SEGMENTING_STAGE
from .sentence_shards import gather_sentences
from .shards import encode_strings, save_aligner
from .written_pairs import count_orthography, link_pairs, segment_pairs

_PARSED_PAIRS = 500  # in a block: few, because parsing is slow and a block is what one worker takes


def write_written_corpus(
    corpus: CorpusReader | WrittenTable,
    preprocessing: Preprocessing,
    folder: DataOutput,
    settings: ExtractSettings,
    users_runner: Runner | None,
) -> dict[str, Any]:
    """Segment, align and store a corpus of untokenised text, in an unfinished data folder.

    Gives its manifest's counts. Beside the pairs, the folder gets its rules for cutting text, the
    target's orthography, the source's morphology and the words' meanings. A step that a stopped job
    finished is skipped.
    """
    block_pairs = _PARSED_PAIRS if preprocessing.runs_parser else settings.shard_pairs
    text_folder = folder.scratch / "text"
    if isinstance(corpus, WrittenTable):
        store = partial(_store_table, corpus, text_folder, block_pairs, folder.runner)
    else:
        store = partial(_store_text, corpus, text_folder, block_pairs)
    counts = folder.run_once("reading", store)
    texts = [text_folder / name for name in counts["shards"]]
    folder.run_once("cutting rules", partial(_save_cutting_rules, texts, settings.protect, folder))
    if settings.split_compounds:
        language = preprocessing.target_language
        folder.run_once("compounds", partial(_save_compounds, texts, language, folder))
    preprocessor = load_preprocessor(folder.work, preprocessing)
    blocks = _segment(texts, preprocessor, folder, users_runner)

    kept = keep_pairs(folder)
    sentences, usable_pairs = gather_sentences(blocks, kept, folder, settings)
    dropped = Counter(counts["dropped"])
    dropped += Counter({"too long": counts["pairs"] - dropped.total() - usable_pairs})
    check_usable(counts["pairs"], dropped, corpus.name)
    check_new(kept, sentences, folder)

    save_aligner(kept.shards, sentences, folder, settings)
    link = LoadingStage(link_pairs, partial(Aligner.load, folder.work / ALIGNER_FOLDER))
    linked = folder.runner.map(link, sentences, folder.scratch / "linked")
    languages = preprocessor.source_language, preprocessing.target_language
    folder.run_once("orthography", partial(_save_orthography, linked, languages, folder))

    totals = encode_strings([*kept.shards, *linked], [], folder)
    if totals["kept"] == kept.rows:
        dropped["no links"] = usable_pairs
        check_usable(counts["pairs"], dropped, corpus.name)
    shards = [folder.work / SHARDS / shard.name for shard in [*kept.shards, *linked]]
    folder.run_once("words", partial(_save_words, shards, folder.work, folder.runner))
    return kept.counts_with(counts["pairs"], dropped) | totals


def _store_text(corpus: CorpusReader, folder: UPath, shard_pairs: int) -> dict[str, Any]:
    """Store the corpus as shards of NUMBERED_TEXT_PAIRS, and give its counts and their names."""
    pair_count = 0
    names: list[str] = []
    for pairs in corpus.batches(shard_pairs):
        ids = np.arange(pair_count, pair_count + len(pairs))
        numbered = pa.record_batch([ids, pairs["source"], pairs["target"]], NUMBERED_TEXT_PAIRS)
        names.append(shard_name(len(names)))
        write_batch(folder / names[-1], numbered)
        pair_count += len(pairs)
    pair_count += corpus.left_out.total()
    return {"pairs": pair_count, "dropped": dict(corpus.left_out), "shards": names}


def _store_table(
    corpus: WrittenTable, folder: UPath, shard_pairs: int, runner: Runner
) -> dict[str, Any]:
    """Do as `_store_text` does, for a table that the workers read."""
    pieces = corpus.cut(shard_pairs, runner, folder / "spool")
    shards = [folder / shard_name(index) for index in range(len(pieces))]
    piece_counts = runner.each(_store_rows, list(zip(shards, pieces, strict=True)))
    remove(folder / "spool")
    dropped = sum((reasons for _, reasons in piece_counts), Counter[str]())
    pair_count = sum(admitted for admitted, _ in piece_counts) + dropped.total()
    names = [shard.name for shard, (count, _) in zip(shards, piece_counts, strict=True) if count]
    return {"pairs": pair_count, "dropped": dict(dropped), "shards": names}


def _store_rows(shard_and_piece: tuple[UPath, WrittenRows]) -> tuple[int, Counter[str]]:
    """Store a piece's admitted pairs as a shard, and count them and the rest."""
    shard, piece = shard_and_piece
    pairs, dropped = piece.read()
    write_batch(shard, pairs)
    return len(pairs), dropped


def _save_cutting_rules(texts: Sequence[UPath], patterns: list[str], folder: DataOutput) -> None:
    """Learn how the corpus is to be cut, and save that. An addition is cut as its folder was."""
    if folder.base:
        rules = CuttingRules.load(folder.base.folder)
    else:
        rules = learn_rules(folder.runner.sum_by_key(count_evidence, texts, WORD_COUNTS), patterns)
    rules.save(folder.work)


def _save_compounds(texts: Sequence[UPath], language: str, folder: DataOutput) -> None:
    """Learn the parts of the target's compounds, and save them. An addition takes its folder's."""
    if folder.base:
        compounds = Compounds.load(folder.base.folder)
    else:
        count = partial(count_target_words, language)
        compounds = learn_compounds(folder.runner.sum_by_key(count, texts, WORD_COUNTS))
    compounds.save(folder.work)


def _segment(
    texts: Sequence[UPath], preprocessor: Preprocessor, folder: DataOutput, runner: Runner | None
) -> list[UPath]:
    """Cut and parse blocks of NUMBERED_TEXT_PAIRS, unless an earlier job has. Gives their paths."""
    segment = partial(segment_pairs, preprocessor)
    if not preprocessor.tokeniser.has_parser:
        return folder.runner.map(segment, texts, folder.scratch / "segmented", processes=True)
    if folder.can_take_over(SEGMENTING_STAGE):
        return folder.take_over(SEGMENTING_STAGE)

    def parse() -> None:
        """Parse the blocks into the folder in which they stay."""
        workers = prepare_workers(preprocessor.tokeniser.settings, runner, trees=True)
        workers.map(segment, texts, folder.parsed, processes=True)

    folder.run_once("parsing", parse)
    return [folder.parsed / text.name for text in texts]


def _save_orthography(
    linked: Sequence[UPath], languages: tuple[str, str], folder: DataOutput
) -> None:
    """Learn how the target side is written, and save that with the counts that it comes from."""
    observe = partial(count_orthography, languages[0])
    observed = folder.runner.map(observe, linked, folder.scratch / "observed", processes=True)
    if folder.base:
        observed.append(folder.base.folder / ORTHOGRAPHY_COUNTS)
    counts = folder.runner.sum_by_key(stored_counts, observed, WORD_COUNTS)
    write_batch(folder.work / ORTHOGRAPHY_COUNTS, as_batch(counts))
    Orthography.from_counts(counts, *languages).save(folder.work)


def _save_words(shards: Sequence[UPath], folder: UPath, runner: Runner) -> None:
    """Learn the source's regular forms and both sides' meanings, and save them."""
    source = Vocabulary.load(folder, "source")
    target = Vocabulary.load(folder, "target")
    Morphology.learn(count_known_words(runner, shards, source, target)).save(folder)
    if meanings := learn_meanings(shards, source, target):
        meanings.save(folder)
