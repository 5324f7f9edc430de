"""The name that a catalogue shares with its template and its translations, wherever they lie."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from .files import format_suffix
from .language_names import named_languages
from .languages import language_of_code

_NAMED_PARTS = 2  # a file and its folder, since each of a project's parts may have a django.po
_USUAL_FOLDERS = re.compile(r"(?i)_?locales?|lc_messages|po|pot|i18n|l10n|lang|translations|\W*")


def catalogue_name(path: str, languages: Iterable[str]) -> str:
    """A catalogue's name, such as `shop/django` for `shop/locale/fr/LC_MESSAGES/django.po`."""
    suffix = format_suffix(path)
    stem = path[: path.lower().rindex(suffix)] if suffix else path
    codes = set(map(language_of_code, languages))
    for before, code, _ in reversed(list(named_languages(stem, codes))):
        stem = before.rstrip("._-") + stem[len(before + code) :]
    names = [name for name in PurePosixPath(stem).parts if not _USUAL_FOLDERS.fullmatch(name)]
    return "/".join(names[-_NAMED_PARTS:])
