"""The formats of corpus files. A new one is a file beside this, and a line in the table."""

from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from ....schemas.corpus_settings import CorpusFileSettings
from ..standing import Standing
from . import delimited, json_catalogues, jsonl, parquet, po, tmx, xliff
from .copying import ChosenRecords, copy_lines
from .direction import Declared
from .files import CorpusFile, format_suffix
from .found_pair import FoundPair
from .omissions import FUZZY, Omissions

ZIP = "zip"  # an archive, which holds files in the formats


class CorpusFormat(NamedTuple):
    """How to know, read and copy one kind of corpus file. Each `str` is the user's --encoding."""

    suffixes: list[str]
    # Gives the pairs in order, and tells the omissions of every entry that has none.
    read: Callable[[CorpusFile, CorpusFileSettings, Omissions], Iterator[FoundPair]]
    # For `filter`. The default serves a format whose entries' places are their first lines.
    copy: Callable[[CorpusFile, str, ChosenRecords, IO[bytes]], None] = copy_lines
    # For a format whose files each declare two languages near their start.
    declared_languages: Callable[[CorpusFile, str], Declared] | None = None
    may_be_side: bool = False  # whether a file of this name is taken as --source or --target
    # For a format that can date its pairs: whether a file does, in which case it is read twice.
    has_dates: Callable[[CorpusFile, str], bool] | None = None
    draft_reason: str = Standing.DRAFT.value  # under which its drafts are counted


CORPUS_FORMATS = {
    "TMX": CorpusFormat([".tmx"], tmx.read_tmx, tmx.copy_tmx, has_dates=tmx.has_dates),
    "XLIFF": CorpusFormat(xliff.SUFFIXES, xliff.read_xliff, xliff.copy_xliff, xliff.languages_of),
    "PO": CorpusFormat([".po"], po.read_po, po.copy_po, po.languages_of, draft_reason=FUZZY),
    "JSON": CorpusFormat(
        json_catalogues.SUFFIXES, json_catalogues.read_catalogues, json_catalogues.copy_catalogue
    ),
    "TSV": CorpusFormat([".tsv"], delimited.read_tsv, may_be_side=True),
    "CSV": CorpusFormat([".csv"], delimited.read_csv, may_be_side=True),
    "JSONL": CorpusFormat([".jsonl", ".ndjson"], jsonl.read_jsonl, may_be_side=True),
    "Parquet": CorpusFormat([".parquet"], parquet.read_parquet, parquet.copy_parquet),
}


def format_of(name: str) -> str:
    """The format of a file with this name, such as "TMX" for `a.tmx.gz`, or ZIP, or else ""."""
    suffix = format_suffix(name)
    for format_name, corpus_format in CORPUS_FORMATS.items():
        if suffix in corpus_format.suffixes:
            return format_name
    return ZIP if suffix == ".zip" else ""
