from dbics.etl import extract
from dbics.training import export_arpa, train
from tests.plain import files
from tests.writing import write


def test_a_long_word_stands_for_its_ending(tmp_path):
    source = write(tmp_path / "source", "the values are shown\n")
    target = write(tmp_path / "target", "les valeurs sont affichées\n")
    links = write(tmp_path / "links", "0-0 1-1 2-2 3-3\n")
    extract(source=source, target=target, alignment=links, parser="none", out=tmp_path / "data")
    train(data=tmp_path / "data", model="endlm", order=4, out=tmp_path / "model")
    export_arpa(model=tmp_path / "model", out=tmp_path / "arpa")
    assert any(line.endswith("\tles -rs sont -es") for line in files.lines(tmp_path / "arpa"))
