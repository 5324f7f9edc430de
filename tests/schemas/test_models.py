import pytest

from dbics.schemas import DbicsError
from dbics.schemas.models import MODELS, check_model
from dbics.training.networks.catalogue import NETWORKS
from dbics.training.sequences.catalogue import SEQUENCERS


def test_the_table_says_what_the_code_has():
    assert set(SEQUENCERS) == {name for name, model in MODELS.items() if model.counted}
    assert set(NETWORKS) == set(MODELS) - set(SEQUENCERS)
    for name, network in NETWORKS.items():
        assert tuple(network.presets) == MODELS[name].presets
        assert MODELS[name].in_search == (name == "dbicsnnlm" or hasattr(network, "for_search"))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (("bets",), "did you mean best"),
        (("nnjm", "paper"), "preset for nnjm: 'paper'"),
        (("lm", "auto", ["ordr"]), "did you mean order"),
        (
            ("nnlm", "auto", ["alpha"]),
            "alpha is for best, .*, not for nnlm",
        ),
    ],
)
def test_what_a_model_lacks_is_named(request_, message):
    with pytest.raises(DbicsError, match=message):
        check_model(*request_)
