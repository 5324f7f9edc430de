"""`import_arpa`: another toolkit's language model as an `lm` model folder."""

from collections.abc import Iterable
from itertools import chain, groupby, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.arrays import save_array
from ...etl.runtime.files.folders import OutputFolder
from ...etl.runtime.files.paths import PathLike, as_path, fingerprint
from ...etl.runtime.hashes import hashes_of
from ...etl.text.spelling import unescape
from ...schemas.errors import DbicsError, InputError
from ...schemas.manifest import Manifest
from ...schemas.ragged import Array
from ...schemas.symbols import END, FIRST_WORD, START, UNKNOWN
from ..sequences.labels import escaped
from ..sequences.sequencer import TargetWords
from .arpa_reading import Grams, read_arpa
from .arpa_writing import SYMBOLS
from .lookup import look_up
from .smoothing import link_orders
from .table import TRIE, save_vocabulary
from .trie import ENTRY, order_starts

_SYMBOL_IDS = {spelling: at for at, spelling in SYMBOLS.items()} | {"<UNK>": UNKNOWN}
_LOG_P_OF_UNKNOWN = -100 * np.log(10)  # if the file has no <unk>, as in KenLM


class _Level(NamedTuple):
    keys: Array  # sorted: the context's index in the level before, and the word
    log_p: Array
    log_backoff: Array


def import_arpa(*, arpa: PathLike, out: PathLike, keep_case: bool = False) -> Manifest:
    """Unless `keep_case`, hypotheses are scored in lower case. It holds the model in memory."""
    path = as_path(arpa)
    settings = {"model": "lm", "keep_case": keep_case, "target_tags": None}
    plan = Manifest(kind="model", settings=settings, inputs={"arpa": fingerprint(path)})
    folder = OutputFolder(as_path(out), plan, [path])
    if finished := folder.finished():
        return finished
    with folder.building():
        sections = (grams for _, grams in groupby(read_arpa(path), lambda grams: grams.order))
        words = _Words(path, list(next(sections, [])), keep_case)
        levels = [words.unigrams]
        for section in sections:
            levels.append(_read_level(path, section, words, levels))
        trie = _as_trie(levels)
        starts = order_starts(trie, len(levels))
        link_orders(trie, list(pairwise(starts)))
        save_vocabulary(folder.work / TargetWords.name, words.hashes, words.spellings)
        save_array(folder.work / TargetWords.name / TRIE, ENTRY, len(trie), [trie])
        return folder.publish({"tables": {TargetWords.name: {"ngrams": np.diff(starts).tolist()}}})


class _Words:
    """The unigrams. A word is stored escaped, unless the file also has it so."""

    def __init__(self, path: UPath, parts: list[Grams], keep_case: bool) -> None:
        given = [word for part in parts for word in part.words.to_pylist()]
        if len(set(given)) < len(given) or not {SYMBOLS[START], SYMBOLS[END]} <= set(given):
            raise DbicsError(f"{path} must list <s>, </s> and each of its words once as unigrams")
        ordinary = [word for word in given if word not in _SYMBOL_IDS]
        if not keep_case and sum(word != word.lower() for word in ordinary) * 10 > len(ordinary):
            raise DbicsError(f"{path} has many words with capitals: give --keep-case")
        taken, stored = set(given), []
        usual_forms = escaped([*map(unescape, ordinary)]).to_pylist()
        for word, usual in zip(ordinary, usual_forms, strict=True):
            stored.append(word if usual in taken else usual)
            taken.add(usual)
        spellings = pa.array(stored, pa.large_string())
        order = np.argsort(hashes_of(spellings))
        self.hashes, self.spellings = hashes_of(spellings)[order], spellings.take(order)

        ids = _SYMBOL_IDS | {ordinary[at]: new for new, at in enumerate(order, FIRST_WORD)}
        given_hashes, given_ids = hashes_of(pa.array(given)), np.array([ids[w] for w in given])
        self._hashes = np.sort(given_hashes)
        self._ids = np.append(np.zeros(FIRST_WORD, int), given_ids[np.argsort(given_hashes)])
        size = FIRST_WORD + len(ordinary)
        self.unigrams = _Level(np.arange(size), np.full(size, _LOG_P_OF_UNKNOWN), np.zeros(size))
        self.unigrams.log_p[given_ids] = np.concatenate([part.log_p for part in parts])
        self.unigrams.log_backoff[given_ids] = np.concatenate([part.log_backoff for part in parts])

    def ids(self, words: pa.Array) -> Array:
        """0 for a word that is not a unigram."""
        return self._ids[look_up(self._hashes, hashes_of(words))]


def _read_level(
    path: UPath, section: Iterable[Grams], words: _Words, levels: list[_Level]
) -> _Level:
    parts = []
    for grams in section:
        ids = words.ids(grams.words).reshape(-1, grams.order)
        context, missing = ids[:, 0], (ids == 0).any(axis=1) | (grams.order > len(levels) + 1)
        for level, word in zip(levels[1:], ids.T[1:], strict=False):
            keys = context << 32 | word
            context = np.minimum(np.searchsorted(level.keys, keys), len(level.keys) - 1)
            missing |= level.keys[context] != keys
        for line in grams.lines[missing][:1]:
            detail = "a word or the context of this n-gram is not among the shorter n-grams"
            raise InputError(str(path), line, "malformed ARPA", detail)
        parts.append((context << 32 | ids[:, -1], grams.log_p, grams.log_backoff, grams.lines))
    keys, log_p, log_backoff, lines = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(keys, kind="stable")
    for line in lines[order[1:][np.diff(keys[order]) == 0]][:1]:
        raise InputError(str(path), line, "malformed ARPA", "this n-gram is listed twice")
    return _Level(keys[order], log_p[order], log_backoff[order])


def _as_trie(levels: list[_Level]) -> Array:
    trie, start = np.zeros(sum(len(level.keys) for level in levels) + 1, ENTRY), 0
    trie["children"] = len(trie) - 1
    for level, longer in zip(levels, chain(levels[1:], [None]), strict=True):
        entries, start = trie[start : start + len(level.keys)], start + len(level.keys)
        entries["word"], entries["log_p"] = level.keys & 0xFFFFFFFF, level.log_p
        if longer:
            entries["children"] = start + np.searchsorted(longer.keys >> 32, range(len(entries)))
            entries["log_backoff"] = level.log_backoff
    return trie
