"""What `build` was asked for: its input files, checked, and the parser that it will use."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace

from upath import UPath

from ...etl.formats.corpora.reader import CorpusReader, open_corpus
from ...etl.formats.corpora.terms import glossary_files
from ...etl.formats.lines.blocks import read_lines
from ...etl.formats.review_files import review_file_of
from ...etl.parsing.pipelines import load_pipeline, parser_language, prepare_parser
from ...etl.runtime.files.paths import as_path, fingerprint, resolved
from ...etl.writing.segmentation.patterns import ONLY_FOR_WRITTEN_TEXT, check_patterns
from ...schemas.build_settings import AUTOMATIC, BuildSettings
from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.errors import DbicsError
from ...schemas.manifest import NO_PARSER
from ...schemas.protocols import Runner
from ...schemas.settings import ParseSettings
from ...scoring.evaluation.tokenisers import bleu_tokenizer
from ...scoring.filtering.scored_corpus import FilteredCorpus
from ...scoring.glossaries.glossary import Glossary
from ..experiments.sentence_sets import SentenceSet, open_set

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class BuildRequest:
    """A build's inputs and settings. Making one refuses flags that do not go together."""

    corpus: list[UPath]
    files: dict[str, UPath]  # by flag: source, target, trees, dev_source, dev_target, dev_trees
    texts: list[UPath]  # monolingual
    glossary: UPath | None
    settings: BuildSettings

    def __post_init__(self) -> None:
        """Check the flags."""
        given = self.files.keys()
        if not self.settings.source_language or not self.settings.target_language:
            raise DbicsError("give --source-language and --target-language, such as en and fr")
        has_sides = "target" in given and not given.isdisjoint(["source", "trees"])
        has_any_side = not given.isdisjoint(["source", "target", "trees"])
        has_one_input = not has_any_side if self.corpus else has_sides
        if not has_one_input:
            raise DbicsError("give either a corpus, or --source and --target")
        if ("trees" in given) != ("dev_trees" in given):
            raise DbicsError("--trees and --dev-trees go together, with --dev-target")
        has_dev_source = not given.isdisjoint(["dev_source", "dev_trees"])
        if has_dev_source != ("dev_target" in given):
            raise DbicsError("a dev set needs --dev-target, and --dev-source or --dev-trees")
        if self.has_trees and self.settings.parser != AUTOMATIC:
            raise DbicsError("--trees leaves nothing to parse, so give no --parser")
        if self.has_trees and self.settings.filter:
            raise DbicsError("--filter needs the source as text, so it cannot go with --trees")
        if self.settings.protect and not self.is_raw:
            raise DbicsError(ONLY_FOR_WRITTEN_TEXT)
        check_patterns(self.settings.protect)

    @property
    def has_trees(self) -> bool:
        """Whether the source comes as trees."""
        return "trees" in self.files

    @property
    def is_raw(self) -> bool:
        """Whether the text is as it is written, and not in tokens."""
        return not (self.settings.tokenized or self.has_trees)

    @property
    def bleu_tokenizer(self) -> str:
        """The name of sacrebleu's tokeniser for the target side."""
        return bleu_tokenizer(self.settings.target_language, tokenized=not self.is_raw)

    def open_dev_set(self) -> SentenceSet | None:
        """The dev set, checked, if one was given."""
        if "dev_target" not in self.files:
            return None
        trees = self.files.get("dev_trees")
        source = None if trees else self.files["dev_source"]
        return open_set(trees, source, [self.files["dev_target"]], raw=self.is_raw)

    def read_glossary(self) -> Glossary | None:
        """The glossary, if one was given."""
        if self.glossary is None:
            return None
        settings = self.settings
        glossary = Glossary.read(self.glossary, settings.source_language, settings.target_language)
        log.info("read %d glossary terms", len(glossary))
        return glossary

    def open_corpus(self) -> CorpusReader:
        """The reader of the corpus's pairs. The source must not come as trees."""
        return open_corpus(self.corpus, self.files, self.settings.subset(CorpusFileSettings))

    def read_pairs(self, scratch: UPath, runner: Runner | None) -> CorpusReader | FilteredCorpus:
        """The reader of the pairs to learn from: all of them, or those that pass the filter."""
        corpus = self.open_corpus()
        return FilteredCorpus(corpus, scratch, runner) if self.settings.filter else corpus

    def input_files(self) -> dict[str, UPath]:
        """Every file that the build reads, by its role."""
        files = self.open_corpus().paths_by_role if self.corpus else {}
        if "target" in self.files and review_file_of(self.files["target"]).is_file():
            files["review file"] = review_file_of(self.files["target"])
        files |= {f"text {number}": path for number, path in enumerate(self.texts, 1)}
        if self.glossary:
            files |= glossary_files(self.glossary)
        return files | self.files

    def fingerprints(self) -> dict[str, str]:
        """A fingerprint of each input file, by its role."""
        return {role: fingerprint(path) for role, path in self.input_files().items()}

    def check_later_inputs(self) -> None:
        """Refuse a faulty text or parser now, and not when a late job reaches it."""
        for path in self.texts:
            for _ in read_lines(path):
                pass
        parser = self.settings.parser
        if not self.has_trees and parser != NO_PARSER:
            language = parser_language(parser, self.settings.source_language)
            model = self.settings.parser_model
            settings = ParseSettings(language=language, parser=parser, parser_model=model)
            prepare_parser(settings, trees=True)
            load_pipeline(settings, trees=True)

    def with_parser_chosen(self) -> BuildRequest:
        """The request with a parser or NO_PARSER in the place of AUTOMATIC."""
        settings = self.settings
        if self.has_trees:
            return self
        parser = settings.parser
        model = settings.parser_model
        if model and as_path(model).is_dir():
            model = str(resolved(as_path(model)))
        if parser == AUTOMATIC and model:
            parser = "stanza" if (as_path(model) / "resources.json").is_file() else "spacy"
        elif parser == AUTOMATIC:
            parser = NO_PARSER  # trees gain too little for their time
        if parser != NO_PARSER:
            log.info("parsing the source with %s", parser)
        return replace(self, settings=replace(settings, parser=parser, parser_model=model))
