"""`extract`: from a corpus to a data folder, with whatever steps the corpus still needs."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from upath import UPath

from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.errors import DbicsError
from ...schemas.manifest import NO_PARSER, Manifest, Preprocessing
from ...schemas.protocols import Runner
from ...schemas.settings import ExtractSettings
from ..formats.corpora.reader import open_corpus
from ..runtime.files.overwriting import takes_overwrite
from ..runtime.files.paths import (
    PathLike,
    as_path,
    as_paths,
    fingerprint,
    fingerprints,
    given_paths,
)
from ..runtime.runners.local import LocalRunner
from ..writing.preprocessing import describe_preprocessing, uses_unicode_segmenter
from .earlier_data import (
    FILE_KEYWORDS,
    PAIRS_STAGE,
    DataOutput,
    folder_to_extend,
    inherited_settings,
    plan_with_addition,
)
from .prepared_text import prepare_text
from .shards import write_shards
from .unit_shards import write_units
from .written_corpus import write_written_corpus


@takes_overwrite
def extract(
    corpus: PathLike | Iterable[PathLike] = (),
    *,
    out: PathLike,
    target: PathLike | None = None,
    trees: PathLike | None = None,
    alignment: PathLike | None = None,
    source: PathLike | None = None,
    target_tags: PathLike | None = None,
    append: bool = False,
    runner: Runner | None = None,
    **settings: Any,
) -> Manifest:
    """Write the data folder, which every model trains from.

    `corpus` is files that hold both sides, as written. Without `trees` the source is parsed, unless
    `parser` is "none". Without `alignment` the pairs are aligned. A stopped job resumes when it is
    called again, and a stage that no changed setting affects is kept. With `append` the pairs
    join those that `out` has. Other keywords are fields of `ExtractSettings` and
    `CorpusFileSettings`.
    """
    corpus_paths = as_paths(corpus)
    paths = given_paths(
        trees=trees, target=target, alignment=alignment, source=source, target_tags=target_tags
    )
    out = as_path(out)
    base = folder_to_extend(out) if append else None
    inherited = inherited_settings(base) if base else {}
    extract_settings, file_settings = read_extract_settings(settings, bool(corpus_paths), inherited)
    if corpus_paths:
        _check_corpus_request(paths, extract_settings)
    elif paths or not base:  # a folder may only get other units
        _check_request(paths, extract_settings)
    preprocessing = describe_preprocessing(extract_settings, trees_given="trees" in paths)
    written = None
    if (corpus_paths or paths) and uses_unicode_segmenter(extract_settings, "trees" in paths):
        written = open_corpus(corpus_paths, paths, file_settings)
    if written and corpus_paths:
        paths = written.paths_by_role

    stage_runner = runner or LocalRunner()  # parsing fits its own to the machine
    if written:
        inputs = {role: fingerprint(path) for role, path in paths.items()}
    else:
        inputs = fingerprints(paths, stage_runner)
    plan = Manifest(
        kind="data",
        settings=asdict(extract_settings) | (asdict(file_settings) if written else {}),
        inputs=inputs,
        preprocessing=asdict(preprocessing),
    )
    if base:
        plan = plan_with_addition(base, plan)
    folder = DataOutput(out, plan, paths.values(), stage_runner, base)
    finished = folder.finished()
    if finished:
        return finished

    with folder.building():
        if folder.can_take_over(PAIRS_STAGE):
            folder.take_over(PAIRS_STAGE)
            counts = folder.earlier_counts
        elif written:
            counts = write_written_corpus(written, preprocessing, folder, extract_settings, runner)
        else:
            files = prepare_text(paths, folder, extract_settings, runner)
            counts = write_shards(files, folder, extract_settings)
        if Preprocessing.of(plan).has_trees and not extract_settings.no_units:
            write_units(folder, extract_settings)
        return folder.publish(counts)


def read_extract_settings(
    keywords: dict[str, Any], has_corpus: bool, stored: dict[str, Any] | None = None
) -> tuple[ExtractSettings, CorpusFileSettings]:
    """The two classes of settings that `extract`'s keywords make. A corpus file is always raw.

    Those that a folder has `stored` take the place of the defaults.
    """
    keywords = dict(keywords)
    if "source_language" in keywords:
        keywords["language"] = keywords.pop("source_language")
    if has_corpus:
        keywords.setdefault("raw", True)
    file_keywords = {key: keywords.pop(key) for key in FILE_KEYWORDS if key in keywords}
    settings = ExtractSettings.from_stored(stored or {}).with_overrides(keywords)
    file_settings = CorpusFileSettings(
        source_language=settings.language,
        target_language=settings.target_language,
        skip_bad=settings.skip_bad,
    )
    return settings, file_settings.with_overrides(file_keywords)


def _check_corpus_request(paths: dict[str, UPath], settings: ExtractSettings) -> None:
    """Refuse what cannot go with corpus files: other input files, and other ways to cut them."""
    if paths:
        flag = next(iter(paths)).replace("_", "-")
        raise DbicsError(
            f"a corpus file holds both sides as written, so --{flag} cannot go with it"
        )
    if not uses_unicode_segmenter(settings, trees_given=False):
        raise DbicsError("a corpus file is cut by the unicode segmenter, which folds its case")
    if not settings.language or not settings.target_language:
        raise DbicsError("give the corpus's --source-language, and its --target-language")


def _check_request(paths: dict[str, UPath], settings: ExtractSettings) -> None:
    """Refuse input files, given by role, that are too few or that contradict the settings."""
    if "target" not in paths:
        raise DbicsError("give a corpus file, or --target with --source or --trees")
    if settings.parser == NO_PARSER:
        if "trees" in paths:
            raise DbicsError("--parser none leaves trees out: give --source in place of --trees")
        if "source" not in paths:
            raise DbicsError("--parser none needs the source text: give --source")
        if settings.raw and not settings.language:
            raise DbicsError("tokenising the source needs its language, such as --language fr")
    if "trees" not in paths and "source" not in paths:
        raise DbicsError("give --trees, or --source and --language to parse it")
    if settings.raw and ("alignment" in paths or "target_tags" in paths):
        raise DbicsError("--raw changes the tokens, so given links or tags would not fit them")
    if settings.raw and not settings.target_language:
        raise DbicsError("tokenising the target needs its language, such as --target-language en")
