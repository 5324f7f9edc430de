"""`export_arpa`: a model's n-gram table as an ARPA file, for KenLM, SRILM and Moses."""

from ...etl.runtime.files.manifests import verify_folder
from ...etl.runtime.files.output_names import check_output_name
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.overwriting import takes_overwrite
from ...etl.runtime.files.paths import PathLike, as_path
from ...etl.runtime.files.replacing import check_output
from ...schemas.errors import DbicsError, check_choice
from .arpa_writing import arpa_text
from .table import NgramTable


@takes_overwrite
def export_arpa(*, model: PathLike, out: PathLike, table: str | None = None) -> None:
    """Write an n-gram table of a counted model as an ARPA file.

    If the model has several tables, `table` names one of them, as its manifest does.
    """
    folder = as_path(model)
    out_path = as_path(out)
    check_output_name(out_path)
    check_output(out_path, [folder])
    tables = verify_folder(folder, "model").counts.get("tables", {})
    names = list(tables)
    if not names:
        raise DbicsError(f"{folder} has no n-gram table")
    if table is None and len(names) > 1:
        raise DbicsError(f"{folder} has several tables: choose from {', '.join(names)}")
    name = table or names[0]
    check_choice("table", name, names)

    highest_order = len(tables[name]["ngrams"])
    with text_output(out_path) as file:
        file.writelines(arpa_text(NgramTable(folder / name), highest_order))
