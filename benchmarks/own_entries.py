"""Whether LibreOffice's catalogues come back from their own templates, and pass msgfmt.

A system is built from the catalogues themselves, so that it has their contexts and plural forms.
"""

import re
import subprocess
from collections import defaultdict

import polib

from benchmarks import translation
from benchmarks.measuring import row, work_and_names
from dbics.scoring import Translator, translate
from tests import settings
from tests.writing import write

LANGUAGES = ["de", "ru"]
# LibreOffice's own syntax, so that dbics does not judge itself.
ACCELERATOR = re.compile(r"[~_](?=[^\W_])")
PLACEHOLDER = re.compile(r"%[A-Z_]{3,}|%\w+%|%\d|%[sd]|\$\(\w+\)|\$\w+\$?|#\w+#|#\d")


def entries(path):
    return {(entry.msgctxt, entry.msgid): entry for entry in polib.pofile(str(path))}


def forms(entry):
    return list(entry.msgstr_plural.values()) or [entry.msgstr]


def words(label):
    """A label without its accelerator, which translators move or drop as they like."""
    return re.sub("[~_]", "", label)


def write_template(catalogue, out):
    template = polib.pofile(str(catalogue))
    for entry in template:
        entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
    write(out, str(template))


def passes_msgfmt(path):
    """msgfmt does not check a fuzzy entry, so the flag is taken off first."""
    reviewed = re.sub(rb"(?m)^#, fuzzy,?", b"#,", path.read_bytes())
    command = [settings.program("msgfmt"), "--check", "--output-file=/dev/null", "-"]
    return subprocess.run(command, input=reviewed, capture_output=True).returncode == 0


def own_entries(catalogues, outputs):
    """How many entries came back exactly, of how many."""
    exact = []
    for catalogue in catalogues:
        filled = entries(outputs / catalogue.name)
        exact += [forms(filled[key]) == forms(entry) for key, entry in entries(catalogue).items()]
    return f"{sum(exact):,} of {len(exact):,}"


def new_entries(catalogues, modules):
    """The modules' entries, but for those that a catalogue has under the very same context."""
    known = {key for catalogue in catalogues for key in entries(catalogue)}
    keyed = [pair for module in modules for pair in entries(module).items()]
    return [entry for key, entry in keyed if key not in known]


def accelerators(label):
    return ACCELERATOR.findall(PLACEHOLDER.sub("", label))


def placeholders(message):
    return sorted(PLACEHOLDER.findall(message))


def intact(marks_of, filled):
    """How many entries have their message's marks in their last form, of those that need any."""
    needed = [(marks_of(entry.msgid_plural or entry.msgid), entry) for entry in filled]
    kept = [marks_of(forms(entry)[-1]) == marks for marks, entry in needed if marks]
    return f"{sum(kept):,} of {len(kept):,}"


def ambiguous_entries(catalogues, reference, system):
    """Of the new entries whose message has several translations: those right by key and without."""
    known = defaultdict(set)
    for catalogue in catalogues:
        for entry in entries(catalogue).values():
            known[entry.msgid].add(words(entry.msgstr))
    asked = [entry for entry in entries(reference).values() if len(known[entry.msgid]) > 1]
    messages = [entry.msgid for entry in asked]
    translator = Translator(system)
    counts = []
    for contexts in ([entry.msgctxt for entry in asked], None):
        results = translator.translate_texts(messages, contexts=contexts)
        counts.append(
            sum(words(a.text) == words(b.msgstr) for a, b in zip(results, asked, strict=True))
        )
    return f"{counts[0]} and {counts[1]} of {len(asked)}"


def measure(work, language):
    data = settings.data() / "catalogues" / language
    system = translation.built(
        work / "systems" / f"en-{language}",
        data / "train",
        source_language="en",
        target_language=language,
        effort="quick",
    )
    catalogues = sorted((data / "train").glob("*.po"))
    templates, outputs = work / f"{language}-templates", work / f"{language}-filled"
    for catalogue in catalogues:
        write_template(catalogue, templates / f"{catalogue.stem}.pot")
    for source in (templates, data / "new"):
        translate(system=system, source=source, out=outputs, overwrite=True)
    passed = list(map(passes_msgfmt, outputs.glob("*.po")))
    new_modules = [data / "reference" / name for name in ("sd.po", "dba.po")]
    ambiguous = [ambiguous_entries(catalogues, module, system) for module in new_modules]
    filled = new_entries(catalogues, [outputs / module.name for module in new_modules])
    marks = [intact(accelerators, filled), intact(placeholders, filled)]
    accepted = f"{sum(passed)} of {len(passed)}"
    row(language, own_entries(catalogues, outputs), accepted, *marks, *ambiguous)


if __name__ == "__main__":
    work, names = work_and_names(__doc__, LANGUAGES)
    for language in names or LANGUAGES:
        measure(work, language)
