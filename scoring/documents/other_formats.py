"""The structured files that are not translated, and the commands that convert them."""

from shlex import quote
from typing import NamedTuple

from upath import UPath

from ...etl.formats.corpora.files import format_suffix
from ...schemas.errors import DbicsError


class Converter(NamedTuple):
    """The commands that take a file to a format that is translated, and back."""

    package: str
    there: str
    back: str


def _toolkit(name: str, flags: str = "") -> Converter:
    """One of translate-toolkit's pairs of converters, such as yaml2po and po2yaml."""
    there = f"{name}2po {flags}{{file}} messages.po"
    return Converter("translate-toolkit", there, f"po2{name} {flags}-t {{file}} out.po {{out}}")


_PANDOC = Converter("pandoc", "pandoc {file} -t gfm -o text.md", "pandoc out.md -f gfm -o {out}")
_OPEN_DOCUMENT = Converter(
    "translate-toolkit", "odf2xliff {file} text.xlf", "xliff2odf -t {file} out.xlf {out}"
)
# Given one file, prop2po would take its keys for the messages, and its English for translations.
_APPLE_FLAGS = "--personality strings --encoding utf-8 -t {file}"
_APPLE_STRINGS = Converter(
    "translate-toolkit",
    f"touch empty.strings && prop2po {_APPLE_FLAGS} empty.strings messages.po",
    f"po2prop {_APPLE_FLAGS} out.po {{out}}",
)
# This converts all of a project's resources, and not one file.
_ANDROID = Converter(
    "android2po, under Python 3.9",
    "mkdir -p po && a2po init LANGUAGE --android res --gettext po",
    "a2po import --ignore-fuzzy --android res --gettext po",
)
CONVERTERS = {
    ".adoc": _toolkit("asciidoc"),
    ".docx": _PANDOC,
    ".ftl": Converter("translate-toolkit", "fluent2po {file} messages.po", ""),
    ".odt": _OPEN_DOCUMENT,
    ".properties": _toolkit("prop", "--personality java-utf8 "),
    ".resx": _toolkit("resx"),
    ".rst": _PANDOC,
    ".strings": _APPLE_STRINGS,
    ".toml": _toolkit("toml"),
    ".ts": _toolkit("ts"),
    ".xml": _ANDROID,
    ".yaml": _toolkit("yaml"),
    ".yml": _toolkit("yaml"),
}
# Other files whose keys, code or markup would be translated too, if they were taken for lines.
# fmt: off
_OTHER_SUFFIXES = frozenset([
    ".ass", ".csv", ".dita", ".doc", ".dtd", ".epub", ".idml", ".ini", ".ipynb", ".js", ".json5",
    ".jsonc", ".jsonl", ".mdx", ".mo", ".ndjson", ".odp", ".ods", ".pdf", ".php", ".plist", ".pptx",
    ".rc", ".resw", ".rtf", ".srt", ".stringsdict", ".svg", ".tbx", ".tex", ".tmx", ".vtt", ".vue",
    ".xaml", ".xcstrings", ".xls", ".xlsx",
])
# fmt: on


def check_not_structured(path: UPath) -> None:
    """Refuse a file that is named as a structured one, and say how to convert it."""
    suffix = format_suffix(path.name)
    if suffix in CONVERTERS:
        package, there, back = CONVERTERS[suffix]
        names = {"file": quote(str(path)), "out": f"out{suffix}"}
        advice = f"Convert it with {package}: `{there.format(**names)}`"
        if back:
            advice += f", and its translation, once reviewed, back with `{back.format(**names)}`"
        else:
            advice += ", though no command converts its translation back"
    elif suffix in _OTHER_SUFFIXES:
        advice = "Convert it to PO or XLIFF, as translate-toolkit and Okapi do"
    else:
        return
    raise DbicsError(
        f"{path}: a {suffix} file would not survive translation line by line. {advice}. "
        "If it is plain text, give --format text"
    )
