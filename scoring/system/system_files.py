"""A system's files: all that it takes to translate, and the folder that holds them together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from upath import UPath

from ...etl.alignment.aligner import ALIGNER_FOLDER
from ...etl.parsing.stored_parser import store_parser
from ...etl.runtime.files.manifests import read_manifest, verify_folder
from ...etl.runtime.files.outputs import copy_path
from ...etl.runtime.files.paths import fingerprint
from ...schemas.manifest import Preprocessing
from ...training.counted.table import pack_tables
from ...training.networks.weights import WEIGHTS, compact_weights
from .confidence import Confidence

_TABLES = "tables"
_MODELS = "models"
_PARSER = "parser"
_FORMS = "forms"
_SEARCH_WEIGHTS = "search.weights"
_RESCORING_WEIGHTS = "rescoring.weights"
_MEMORY = "memory.parquet"
GLOSSARY_FILE = "glossary.parquet"
# These three change after the build, so the manifest does not list them.
LEARNT_PAIRS = "learnt.jsonl"
WITHDRAWN_PAIRS = "withdrawn.jsonl"
LEARNT_LOCK = ".learnt.lock"


class HeldBackScore(NamedTuple):
    """What `build` measured, on novel pairs that the system had not learnt yet."""

    bleu: float
    sentences: int
    is_forecast: bool  # for new text


@dataclass(frozen=True, kw_only=True)
class SystemFiles:
    """Where each part of a system is: in a system folder, or among the outputs of a plan's jobs."""

    tables: UPath
    search_models: dict[str, UPath]  # by name, in the order of their features
    search_weights: UPath
    limits: dict[str, int]  # fields of `SearchSettings`, and the rescorer's `beam_width`
    rescoring_models: dict[str, UPath]
    rescoring_weights: UPath | None  # None if there are no such models
    memory: UPath | None
    glossary: UPath | None = None
    escapes: bool = False  # whether the corpus came in tokens with Moses's escapes
    parser_folder: UPath | None = None  # a copy of the parser's model
    learnt: UPath | None = None  # where a system folder keeps its learnt pairs, once it has any
    held_back: HeldBackScore | None = None
    forms: UPath | None = None  # the folder of a `FormModel`
    form_margin: float = 0.0
    confidence: Confidence = field(default_factory=Confidence)
    protect: Sequence[str] = ()  # patterns of placeholders, beside those that the tables hold

    @classmethod
    def open(cls, folder: UPath) -> SystemFiles:
        """The files of a system folder, which is checked."""
        manifest = verify_folder(folder, "system")
        layout = manifest.counts["system"]
        scores = manifest.counts.get("scores") or {}
        held_back = None
        if "is_forecast" in scores:  # an older build scored on random pairs, which flatter it
            held_back = HeldBackScore(scores["BLEU"], scores["sentences"], scores["is_forecast"])
        return cls(
            tables=folder / _TABLES,
            search_models={name: folder / _MODELS / name for name in layout["search"]},
            search_weights=folder / _SEARCH_WEIGHTS,
            limits=layout["limits"],
            rescoring_models={name: folder / _MODELS / name for name in layout["rescore"]},
            rescoring_weights=folder / _RESCORING_WEIGHTS if layout["rescore"] else None,
            memory=folder / _MEMORY if _MEMORY in manifest.files else None,
            glossary=folder / GLOSSARY_FILE if GLOSSARY_FILE in manifest.files else None,
            escapes=layout["escapes"],
            parser_folder=folder / _PARSER if Preprocessing.of(manifest).runs_parser else None,
            learnt=folder / LEARNT_PAIRS,
            held_back=held_back,
            forms=folder / _FORMS if "form_margin" in layout else None,
            form_margin=layout.get("form_margin", 0.0),
            confidence=Confidence(**layout.get("confidence", {})),
        )

    @property
    def aligner(self) -> UPath | None:
        """The folder of the corpus's aligner. Any model that was trained on it holds a copy."""
        models = (self.search_models | self.rescoring_models).values()
        folders = (model / ALIGNER_FOLDER for model in models)
        return next((folder for folder in folders if folder.is_dir()), None)

    def preprocessing(self) -> Preprocessing:
        """How the system's corpus was cut and parsed, with the system's own copy of the parser."""
        recorded = Preprocessing.of(read_manifest(self.tables, "tables"))
        if self.parser_folder is None:
            return recorded
        return replace(recorded, parser_model=self.parser_folder.path)

    def copy_into(self, folder: UPath, compact: bool = False) -> dict[str, Any]:
        """Copy what the jobs made into an unfinished system folder. Gives its manifest's record.

        With `compact`, the models' numbers are rounded to fewer bits, and their tries are packed.
        """
        copy_path(self.tables, folder / _TABLES)
        for name, model in (self.search_models | self.rescoring_models).items():
            copy_path(model, folder / _MODELS / name)
            if compact:
                shrink = compact_weights if (model / WEIGHTS).is_file() else pack_tables
                shrink(folder / _MODELS / name)
        copy_path(self.search_weights, folder / _SEARCH_WEIGHTS)
        if self.rescoring_weights:
            copy_path(self.rescoring_weights, folder / _RESCORING_WEIGHTS)
        if self.memory:
            copy_path(self.memory, folder / _MEMORY)
        preprocessing = self.preprocessing()
        if preprocessing.runs_parser:
            store_parser(preprocessing, folder / _PARSER)
        layout = {
            "search": list(self.search_models),
            "rescore": list(self.rescoring_models),
            "limits": self.limits,
            "escapes": self.escapes,
            "confidence": asdict(self.confidence),
        }
        if self.forms:
            copy_path(self.forms, folder / _FORMS)
            layout["form_margin"] = self.form_margin
        return layout


def system_fingerprints(folder: UPath) -> dict[str, str]:
    """The fingerprints of all that a system folder's translations depend on."""
    fingerprints = {"system": read_manifest(folder, "system").fingerprint}
    if (folder / LEARNT_PAIRS).is_file():
        fingerprints["learnt"] = fingerprint(folder / LEARNT_PAIRS)
    return fingerprints
