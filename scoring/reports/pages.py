"""Pages that hold all they need. Jinja escapes every value, and the script only sets text."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from upath import UPath

from ...etl.runtime.files.outputs import text_output


def write_page(out: UPath, template: str, **values: Any) -> None:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    pages = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "default": asdict}
    with text_output(out) as file:
        file.write(pages.get_template(template).render(values).encode())
