"""Which of a folder's files `translate` translates, and where each translation goes."""

import logging
from collections import Counter

from upath import UPath

from ...etl.formats.corpora.catalogue import CORPUS_FORMATS, format_of
from ...etl.formats.corpora.direction import with_target_from_path
from ...etl.formats.corpora.files import CorpusFile
from ...etl.formats.corpora.language_names import named_languages
from ...etl.formats.corpora.languages import (
    KNOWN_LANGUAGES,
    best_match,
    is_compatible,
    language_of_code,
    normalised_code,
)
from ...etl.formats.tables.folders import files_under, names_below
from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.errors import DbicsError
from ..documents.catalogue import DOCUMENT_FORMATS, document_format_of
from ..documents.document import Languages
from .translate_documents import DocumentTask

log = logging.getLogger(__name__)


def tasks_into_folder(
    folder: UPath, out: UPath, format: str | None, languages: Languages
) -> list[DocumentTask]:
    """A task for each of a folder's documents, bar those in other languages than the source's."""
    formats = _documents_in(folder, format)
    tasks: dict[UPath, DocumentTask] = {}
    for name, its_format in formats.items():
        if _is_translation(name, formats, languages) or _is_for_another(folder / name, languages):
            log.info("%s is in another language, and is passed over", folder / name)
            continue
        output = out / _output_name(name, languages)
        if output in tasks:
            both = f"{tasks[output].source} and {folder / name}"
            raise DbicsError(f"{both} would both be written to {output}")
        tasks[output] = DocumentTask(folder / name, output, its_format)
    if not tasks:
        raise DbicsError(f"{folder} holds no {format or ' or '.join(DOCUMENT_FORMATS)} file")
    return list(tasks.values())


def tasks_in_place(folder: UPath, format: str | None, languages: Languages) -> list[DocumentTask]:
    """A task for each of a folder's bilingual files that is for the target language."""
    formats = {folder / name: each for name, each in _documents_in(folder, format).items()}
    codes = {path: code for path in formats if (code := _target_of(path, languages))}
    best = best_match(languages.target, set(codes.values()), str(folder), "a narrower --source")
    if not best:
        raise DbicsError(f"{folder} holds no PO or XLIFF file for {languages.target}")
    paths = [path for path, code in codes.items() if normalised_code(code) == normalised_code(best)]
    return [DocumentTask(path, path, formats[path], is_in_place=True) for path in paths]


def _documents_in(folder: UPath, wanted_format: str | None) -> dict[str, str]:
    """The format of each document, by its path below a folder. The other files are counted."""
    formats = {}
    others = Counter[str]()
    for path in files_under(folder):
        names = names_below(folder, path)
        if any(name.startswith(".") for name in names):
            continue
        format = document_format_of(path)
        if format and wanted_format in (None, format):
            formats["/".join(names)] = format
        else:
            others[path.suffix or "no suffix"] += 1
    if others:
        counts = ", ".join(f"{suffix}: {count}" for suffix, count in others.most_common())
        log.warning("%s: files of other kinds are passed over (%s)", folder, counts)
    return formats


def _is_translation(name: str, names: dict[str, str], languages: Languages) -> bool:
    """Whether a file is another language's version of one beside it, as `de.json` of `en.json`."""
    others = KNOWN_LANGUAGES - {language_of_code(languages.source)}
    codes = [languages.source, language_of_code(languages.source)]
    return any(
        before + code + after in names
        for before, _, after in named_languages(name, others)
        for code in codes
    )


def _output_name(name: str, languages: Languages) -> str:
    """A file's name in the output: `fr.json` for `en.json`, and `app.po` for `app.pot`."""
    places = list(named_languages(name, [language_of_code(languages.source)]))
    if places:
        name = places[-1].before + languages.target + places[-1].after
    return name.removesuffix("t") if name.endswith(".pot") else name


def _is_for_another(path: UPath, languages: Languages) -> bool:
    """Whether a file is a bilingual one for another language than the target."""
    code = _target_of(path, languages)
    return bool(code) and not is_compatible(code, languages.target)


def _target_of(path: UPath, languages: Languages) -> str:
    """The language that a bilingual file is for, by its header or its path, or else ""."""
    corpus_format = CORPUS_FORMATS.get(format_of(path.name))
    if not corpus_format or not corpus_format.declared_languages:
        return ""
    file = CorpusFile(path, is_named=False)
    settings = CorpusFileSettings(target_language=languages.target)
    return with_target_from_path(file, corpus_format.declared_languages(file, ""), settings).target
