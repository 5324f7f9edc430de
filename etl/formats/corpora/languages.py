"""Language codes as files spell them, and the choice of the two that the user asked for."""

import re
from collections.abc import Collection, Iterable

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError
from .files import CorpusFile

# The languages that a table's header may name in words: each one's English name, its own name
# and its three-letter code.
_NAMES = {
    "ar": "arabic العربية ara",
    "bg": "bulgarian български bul",
    "ca": "catalan català",
    "cs": "czech čeština ces",
    "da": "danish dansk dan",
    "de": "german deutsch deu",
    "el": "greek ελληνικά ell",
    "en": "english eng",
    "es": "spanish español spa",
    "fa": "persian فارسی fas",
    "fi": "finnish suomi",
    "fr": "french français fra",
    "he": "hebrew עברית heb",
    "hi": "hindi हिन्दी hin",
    "hu": "hungarian magyar hun",
    "it": "italian italiano ita",
    "ja": "japanese 日本語 jpn",
    "ko": "korean 한국어 kor",
    "nl": "dutch nederlands nld",
    "pl": "polish polski pol",
    "pt": "portuguese português por",
    "ro": "romanian română ron",
    "ru": "russian русский rus",
    "sv": "swedish svenska swe",
    "th": "thai ไทย tha",
    "tr": "turkish türkçe tur",
    "uk": "ukrainian українська ukr",
    "vi": "vietnamese vie",
    "zh": "chinese 中文 zho",
}
_CODE_OF_NAME = {name: code for code, names in _NAMES.items() for name in names.split()}

# Codes of ISO 639-1, by which a name of a column, a file or a folder is known for a language's.
_TWO_LETTER_CODES = (
    "af am ar as az be bg bn bo br bs ca cs cy da de dz el en eo es et eu fa fi fo fr fy ga gd gl "
    "gu ha he hi hr ht hu hy id ig is it ja jv ka kk km kn ko ku ky la lb lo lt lv mg mi mk ml mn "
    "mr ms mt my nb ne nl nn no oc or pa pl ps pt ro ru rw sd si sk sl so sq sr sv sw ta te tg th "
    "ti tk tl tr tt ug uk ur uz vi wo xh yi yo zh zu"
)
KNOWN_LANGUAGES = frozenset(_TWO_LETTER_CODES.split())

# Tools name the written forms of Chinese by script or by country, and gettext has its own way.
_SAME_VARIANT = {
    "sr-latin": "sr-latn",
    "zh-hans": "zh-cn",
    "zh-hans-cn": "zh-cn",
    "zh-hant": "zh-tw",
    "zh-hant-tw": "zh-tw",
}


class OtherLanguagesError(DbicsError):
    """A file with no pair in the languages that were asked for. A folder's others may have some."""

    def __init__(
        self, file: str, settings: CorpusFileSettings, found: Iterable[str], advice: str = ""
    ) -> None:
        self.found = sorted(set(filter(None, found)))
        wanted = (settings.source_language, settings.target_language)
        wanted_codes = " and ".join(filter(None, wanted)) or "two languages"
        found_codes = ", ".join(self.found) or "none"
        super().__init__(
            f"{file} has no pair in {wanted_codes}; its languages are {found_codes}. "
            f"Choose two with --source-language and --target-language{advice}"
        )


class OneVariant:
    """Sees that all of a corpus's translations are in one variant of their language."""

    def __init__(self) -> None:
        self._files: dict[str, str] = {}  # the first file that had each code

    def check(self, code: str, file: CorpusFile) -> None:
        """Note a translation's code. Refuse `fr-CA` after `fr-FR`, but not after `fr`."""
        if not code or code in self._files:
            return
        for earlier, earlier_file in self._files.items():
            is_same_language = language_of_code(code) == language_of_code(earlier)
            if is_same_language and not is_compatible(code, earlier):
                where = "" if earlier_file == str(file) else f", as in {earlier_file},"
                raise DbicsError(
                    f"{file}: the translations are in both {earlier}{where} and {code}; "
                    "choose one with --target-language"
                )
        self._files[code] = str(file)


def normalised_code(code: str) -> str:
    """A language code in one spelling: `en-us` for `EN_us` and `en_US.UTF-8`, `fr` for `French`."""
    code = re.sub(r"\.[\w-]+", "", code.strip().lower())
    language, *subtags = re.split("[-_@]", code)
    code = "-".join([_CODE_OF_NAME.get(language, language), *subtags])
    return _SAME_VARIANT.get(code, code)


def language_of_code(code: str) -> str:
    """The language that a code or a name stands for: `en` for `en-US`, and for `English`."""
    return normalised_code(code).partition("-")[0]


def wanted_languages(settings: CorpusFileSettings) -> set[str]:
    """The languages that the user named, without their regions and scripts."""
    codes = (settings.source_language, settings.target_language)
    return {language_of_code(code) for code in codes if code}


def is_compatible(code: str, other: str) -> bool:
    """Whether two codes are one, or one is a variant of the other, as `en-US` is of `en`."""
    shorter, longer = sorted([normalised_code(code), normalised_code(other)], key=len)
    return f"{longer}-".startswith(f"{shorter}-")


def best_match(wanted: str, codes: Collection[str], place: str, flag: str) -> str | None:
    """The one of some codes that stands for the wanted language, or None if none does.

    The same code wins over a variant. A choice among variants is refused, with a message that
    starts with `place` and names the `flag` that settles it.
    """
    matches = {normalised_code(code): code for code in codes if is_compatible(code, wanted)}
    if normalised_code(wanted) in matches:
        return matches[normalised_code(wanted)]
    if len(matches) > 1:
        variants = " or ".join(sorted(matches.values()))
        raise DbicsError(f"{place}: {wanted} could be {variants}; choose one with {flag}")
    return next(iter(matches.values()), None)


def match_languages(
    source: str, target: str, codes: Collection[str], place: str
) -> tuple[str | None, str | None]:
    """The codes that stand for the source and the target language. Either may be None.

    The two may be variants of one language, so a code that is exactly one is not the other.
    """
    source_codes = [code for code in codes if normalised_code(code) != normalised_code(target)]
    source_code = best_match(source, source_codes, place, "--source-language")
    target_codes = [code for code in codes if code != source_code]
    return source_code, best_match(target, target_codes, place, "--target-language")
