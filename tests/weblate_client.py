"""Adds a server to Weblate, and asks it for suggestions. Weblate's own Python runs this file.

Standard input gives the form's fields, and the strings with their languages. Standard output gets
the form's errors, and the suggestions for each string. No database is opened.
"""

import json
import sys

import django
from django.conf import settings
from weblate import settings_example


def start_weblate(folder):
    example = {name: value for name, value in vars(settings_example).items() if name.isupper()}
    own = {
        "DATA_DIR": folder,
        "CACHE_DIR": folder,
        "SITE_DOMAIN": "localhost",
        "SECRET_KEY": "for tests",
        "DATABASES": {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        "CACHES": {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}},
        "LOGGING": {"version": 1},
    }
    settings.configure(**example | own)
    django.setup()


def ask(fields, strings):
    from weblate.checks.tests.test_checks import MockTranslation, MockUnit
    from weblate.machinery.libretranslate import LibreTranslateTranslation

    form = LibreTranslateTranslation.settings_form(LibreTranslateTranslation, data=fields)
    if not form.is_valid():
        return {"errors": list(form.non_field_errors()), "suggestions": []}
    service = LibreTranslateTranslation(form.serialize_form())
    suggestions = []
    for source, target, text in strings:
        unit = MockUnit(source=text, code=target)
        unit.translation = MockTranslation(target, source)
        suggestions.append([each["text"] for form in service.translate(unit) for each in form])
    return {"errors": [], "suggestions": suggestions}


if __name__ == "__main__":
    start_weblate(sys.argv[1])
    json.dump([ask(**question) for question in json.load(sys.stdin)], sys.stdout)
