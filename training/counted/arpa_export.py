"""`export_arpa`: a model's n-gram table as an ARPA file, for KenLM, SRILM and Moses."""

from ...etl.runtime.files.manifests import verify_folder
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.paths import PathLike, as_path, check_not_an_input
from ...schemas.errors import DbicsError, check_choice
from .arpa_writing import arpa_text
from .table import NgramTable


def export_arpa(*, model: PathLike, out: PathLike, table: str | None = None) -> None:
    """`table` names one of a model's several tables, as its manifest does."""
    folder, out = as_path(model), as_path(out)
    check_not_an_input(out, [folder])
    manifest = verify_folder(folder, "model")
    names = list(manifest.counts.get("tables", ()))
    if not names or (table is None and len(names) > 1):
        cause = f"several tables: choose from {', '.join(names)}" if names else "no n-gram table"
        raise DbicsError(f"{folder} has {cause}")
    table = table or names[0]
    check_choice("table", table, names)
    orders = len(manifest.counts["tables"][table]["ngrams"])
    with text_output(out) as file:
        file.writelines(arpa_text(NgramTable(folder / table), orders))
