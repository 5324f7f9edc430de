"""Writes HTML pages that hold all they need, and so open without a server or a network."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from upath import UPath

from ...etl.runtime.files.outputs import text_output


def write_page(out: UPath, template: str, **values: Any) -> None:
    """Write the page that `render_page` makes."""
    with text_output(out) as file:
        file.write(render_page(template, **values).encode())


def render_page(template: str, **values: Any) -> str:
    """The page that one of the files in templates/ makes of these values.

    No value can become markup: Jinja escapes each one, and the page's script only sets text.
    """
    # Imported here so that the commands which write no page start sooner.
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # The templates' `tojson` filter must take dataclasses.
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "default": asdict}
    return environment.get_template(template).render(values)
