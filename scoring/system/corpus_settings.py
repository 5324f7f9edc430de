"""How a corpus is read that is given to a built system, to be learnt or scored."""

from typing import Any

from ...etl.text.languages import primary_language
from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.errors import DbicsError
from .system import System


def system_corpus_settings(given: dict[str, Any], system: System) -> CorpusFileSettings:
    """The settings for reading a system's corpus. A language may be a variety of its own."""
    settings = CorpusFileSettings().with_overrides(given)
    languages = {}
    for side in ("source_language", "target_language"):
        own = getattr(system, side)
        language = getattr(settings, side) or own
        if own and primary_language(language) != primary_language(own):
            raise DbicsError(f"the system's {side.replace('_', ' ')} is {own}, not {language}")
        languages[side] = language
    return settings.with_overrides(languages)
