"""Translates a PO entry's message, or each of its plural forms, so that msgfmt accepts it."""

from collections.abc import Sequence

from ...etl.formats.message_context import MessageContext
from ...etl.formats.plural_categories import ONE, PluralForm
from ...etl.formats.plural_counts import counted_singular
from ...etl.formats.po_entries import Entry
from .format_strings import (
    mended,
    only_omits_arguments,
    syntaxes_of,
    takes_same_arguments,
    with_same_arguments,
)
from .segments import Segment, UnitTranslator

_NO_FORM = PluralForm(number="", may_omit_count=False)  # of an entry without a plural


class EntryTranslator:
    """Translates one entry of the catalogue with this name."""

    def __init__(self, entry: Entry, catalogue: str, unit: UnitTranslator) -> None:
        self._entry = entry
        self._unit = unit
        self._syntaxes = syntaxes_of(entry.flags)
        self._singular = entry.text_of("msgid")
        self._general = entry.text_of("msgid_plural") or self._singular
        plural = entry.text_of("msgid_plural").strip()
        counted = counted_singular(self._singular, plural) if plural else ""
        self._context = MessageContext(
            catalogue, entry.text_of("msgctxt"), plural, singular=counted
        )

    def missing_translations(self, plural_forms: Sequence[PluralForm]) -> dict[str, str]:
        """The translations that the entry lacks, by keyword, such as msgstr[1]."""
        forms = {"msgstr": _NO_FORM}
        if "msgid_plural" in self._entry.fields:
            forms = {f"msgstr[{index}]": form for index, form in enumerate(plural_forms)}
        missing = [keyword for keyword in forms if not self._entry.text_of(keyword)]
        return {keyword: self._translate(forms[keyword]) for keyword in missing}

    def _translate(self, form: PluralForm) -> str:
        """The translation for one form."""
        message = self._message_of(form)
        segment = Segment(message, self._context._replace(number=form.number))
        translation = mended(self._unit.translate(segment).text, message, self._syntaxes)
        if self._fits(translation, form):
            return translation
        another = with_same_arguments(message, translation, self._syntaxes, self._unit)
        if another is None:
            self._unit.give_up()
        return another or ""

    def _message_of(self, form: PluralForm) -> str:
        """The message that a form translates. That for one is the singular, as far as it fits."""
        if form.number != ONE:
            return self._general
        wordings = [self._singular] if form.may_omit_count else []
        wordings.append(counted_singular(self._singular, self._general))
        return next((each for each in wordings if self._fits(each, form)), self._general)

    def _fits(self, text: str, form: PluralForm) -> bool:
        """Whether the program could give its arguments to a text in this form."""
        fits = only_omits_arguments if form.may_omit_count else takes_same_arguments
        return fits(text, self._general, self._syntaxes)
