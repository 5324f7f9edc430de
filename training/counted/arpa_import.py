"""`import_arpa`: another toolkit's language model as an `lm` model folder."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from upath import UPath

from ...etl.runtime.files.arrays import save_array
from ...etl.runtime.files.folders import OutputFolder
from ...etl.runtime.files.overwriting import takes_overwrite
from ...etl.runtime.files.paths import PathLike, as_path, fingerprint
from ...schemas.errors import InputError
from ...schemas.manifest import NO_PARSER, Manifest, Preprocessing
from ...schemas.ragged import Array
from ..sequences.pair_keys import first_ids, pack_pairs, second_ids
from ..sequences.sequencer import TargetWords
from .arpa_reading import MALFORMED, ArpaNgrams, read_arpa
from .arpa_vocabulary import NOT_A_UNIGRAM, ArpaVocabulary, check_unigrams
from .table import TRIE_FILE, save_vocabulary
from .trie import ENTRY, link_suffixes, ngrams_by_order, order_ranges

_LOG_P_OF_UNKNOWN = -100 * np.log(10)  # if the file has no <unk>, as in KenLM


class _TrieLevel(NamedTuple):
    """The n-grams of one order, sorted as in the trie."""

    keys: Array  # each packs its context's index in the level below with its last word
    log_p: Array
    log_backoff: Array


@takes_overwrite
def import_arpa(*, arpa: PathLike, out: PathLike, keep_case: bool = False) -> Manifest:
    """Convert an ARPA file to an `lm` model folder, holding the whole model in memory.

    Unless `keep_case`, the model scores hypotheses in lower case.
    """
    path = as_path(arpa)
    plan = Manifest(
        kind="model",
        settings={"model": "lm", "keep_case": keep_case, "target_tags": None},
        inputs={"arpa": fingerprint(path)},
        preprocessing=asdict(Preprocessing(parser=NO_PARSER)),
    )
    folder = OutputFolder(as_path(out), plan, [path])
    finished = folder.finished()
    if finished:
        return finished

    with folder.building():
        vocabulary, levels = _read_model(path, keep_case)
        trie = _build_trie(levels)
        table_folder = folder.work / TargetWords.name
        save_vocabulary(table_folder, vocabulary.hashes, vocabulary.spellings)
        save_array(table_folder / TRIE_FILE, ENTRY, len(trie), [trie])
        figures = {"ngrams": ngrams_by_order(trie, len(levels))}
        return folder.publish({"tables": {TargetWords.name: figures}})


def _read_model(path: UPath, keep_case: bool) -> tuple[ArpaVocabulary, list[_TrieLevel]]:
    """The vocabulary of an ARPA file, and a level for each order that has n-grams."""
    sections = (blocks for _, blocks in groupby(read_arpa(path), key=attrgetter("order")))
    unigram_blocks: list[ArpaNgrams] = list(next(sections, []))
    unigrams = []
    for block in unigram_blocks:
        unigrams += block.words.to_pylist()
    check_unigrams(path, unigrams, keep_case)

    vocabulary = ArpaVocabulary(unigrams)
    levels = [_unigram_level(unigram_blocks, vocabulary)]
    for section in sections:
        levels.append(_higher_level(path, section, vocabulary, levels))
    return vocabulary, levels


def _unigram_level(blocks: Sequence[ArpaNgrams], vocabulary: ArpaVocabulary) -> _TrieLevel:
    """The level of the unigrams. It has a place for every id, so an index in it is an id."""
    log_p = np.full(vocabulary.id_count, _LOG_P_OF_UNKNOWN)
    log_p[vocabulary.unigram_ids] = np.concatenate([block.log_p for block in blocks])
    log_backoff = np.zeros(vocabulary.id_count)
    log_backoff[vocabulary.unigram_ids] = np.concatenate([block.log_backoff for block in blocks])
    return _TrieLevel(np.arange(vocabulary.id_count), log_p, log_backoff)


def _higher_level(
    path: UPath,
    section: Iterable[ArpaNgrams],
    vocabulary: ArpaVocabulary,
    lower_levels: Sequence[_TrieLevel],
) -> _TrieLevel:
    """The level of one section above the unigrams. An n-gram that is listed twice is refused."""
    key_blocks = []
    log_p_blocks = []
    log_backoff_blocks = []
    line_number_blocks = []
    for block in section:
        key_blocks.append(_ngram_keys(path, block, vocabulary, lower_levels))
        log_p_blocks.append(block.log_p)
        log_backoff_blocks.append(block.log_backoff)
        line_number_blocks.append(block.line_numbers)

    keys = np.concatenate(key_blocks)
    by_key = np.argsort(keys, kind="stable")
    keys = keys[by_key]
    repeats = by_key[1:][np.diff(keys) == 0]
    if len(repeats):
        line_number = np.concatenate(line_number_blocks)[repeats[0]]
        raise InputError(str(path), line_number, MALFORMED, "this n-gram is listed twice")
    return _TrieLevel(
        keys=keys,
        log_p=np.concatenate(log_p_blocks)[by_key],
        log_backoff=np.concatenate(log_backoff_blocks)[by_key],
    )


def _ngram_keys(
    path: UPath, block: ArpaNgrams, vocabulary: ArpaVocabulary, lower_levels: Sequence[_TrieLevel]
) -> Array:
    """The key of each n-gram in its level, found by following its context up the lower levels.

    An n-gram is refused if they lack its context or one of its words.
    """
    ids = vocabulary.ids(block.words).reshape(-1, block.order)  # [n-grams, order]
    is_orphan = (ids == NOT_A_UNIGRAM).any(axis=1)
    if block.order > len(lower_levels) + 1:  # the section before this one was empty
        is_orphan[:] = True

    contexts = ids[:, 0]  # the index of each n-gram's prefix in its level, a word longer each round
    for position, level in enumerate(lower_levels[1:], 1):
        prefix_keys = pack_pairs(contexts, ids[:, position])
        contexts = np.minimum(np.searchsorted(level.keys, prefix_keys), len(level.keys) - 1)
        is_orphan |= level.keys[contexts] != prefix_keys
    if is_orphan.any():
        detail = "a word or the context of this n-gram is not among the shorter n-grams"
        raise InputError(str(path), block.line_numbers[is_orphan][0], MALFORMED, detail)
    return pack_pairs(contexts, ids[:, -1])


def _build_trie(levels: Sequence[_TrieLevel]) -> Array:
    """The levels end to end as a trie, with its children and suffixes linked."""
    sentinel = sum(len(level.keys) for level in levels)
    trie = np.zeros(sentinel + 1, ENTRY)
    trie["children"] = sentinel  # the highest order keeps this, and so has no children
    start = 0
    for order, level in enumerate(levels, 1):
        end = start + len(level.keys)
        entries = trie[start:end]
        entries["word"] = second_ids(level.keys)
        entries["log_p"] = level.log_p
        if order < len(levels):
            child_contexts = first_ids(levels[order].keys)  # of the next level, sorted
            entries["children"] = end + np.searchsorted(child_contexts, np.arange(len(entries)))
            entries["log_backoff"] = level.log_backoff
        start = end
    link_suffixes(trie, order_ranges(trie, len(levels)))
    return trie
