"""The command that puts systems behind an HTTP API."""

from typing import Annotated, Any

from ...etl.runtime.command_line import folder_flag, with_settings
from ...schemas.serve_settings import ServeSettings
from .shared_flags import SYSTEM_HELP, ExtraValues


@with_settings(ServeSettings)
def serve(
    system: Annotated[list[str], folder_flag(f"{SYSTEM_HELP} It repeats.")],
    more: ExtraValues = None,
    **settings: Any,
) -> None:
    """Answer LibreTranslate's HTTP API, with a page to try it. DBICS_API_KEY sets a key."""
    from ..serving import serve_job

    serve_job.serve(system + (more or []), **settings)
