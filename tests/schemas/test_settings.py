import pytest

from dbics.schemas import DbicsError
from dbics.schemas.network_settings import DBiCSNNLMSettings
from dbics.schemas.settings import ParseSettings


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"epoch": 1}, "did you mean epochs"),
        ({"epochs": 0}, "epochs must be from 1"),
        ({"epochs": "2"}, "epochs cannot be '2'"),
        ({"alpha": float("nan")}, "alpha must be from"),
        ({"optimizer": "adm"}, "did you mean adam"),
    ],
)
def test_a_wrong_setting_is_named(values, message):
    with pytest.raises(DbicsError, match=message):
        DBiCSNNLMSettings().with_overrides(values)


def test_a_folder_may_be_given_as_a_path(tmp_path):
    assert ParseSettings().with_overrides({"parser_model": tmp_path}).parser_model == str(tmp_path)
