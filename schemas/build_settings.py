"""The settings of `build`."""

from dataclasses import dataclass, field

from .corpus_settings import CorpusFileSettings
from .settings import PROTECT_METADATA, option, seed_option

AUTOMATIC = "auto"


@dataclass(frozen=True, kw_only=True)
class BuildSettings(CorpusFileSettings):
    """The few choices that `build` leaves to its user, beside how the corpus's files are read."""

    effort: str = option("full", "quick leaves the slow network out.", ("quick", "full"))
    parser: str = option(
        AUTOMATIC,
        "auto is none, unless --parser-model names one.",
        (AUTOMATIC, "spacy", "stanza", "none"),
    )
    parser_model: str = option("", "Stanza's model folder, or a spaCy package or folder.")
    tokenized: bool = option(False, "The text is in tokens, which stay as they are, in and out.")
    protect: list[str] = field(default_factory=list, hash=False, metadata=PROTECT_METADATA)
    filter: bool = option(False, "Leave out the pairs that the command filter would reject.")
    seed: int = seed_option()
