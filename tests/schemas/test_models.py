from dataclasses import asdict
from pkgutil import resolve_name

import pytest

from dbics.schemas import DbicsError
from dbics.schemas.models import MODELS, check_model
from dbics.schemas.network_settings import BestSettings, DBiCSNNLMSettings
from dbics.training.networks.feedforward import PhraseLocal
from dbics.training.networks.network import Network
from dbics.training.sequences.sequencer import Sequencer


@pytest.mark.parametrize("name", MODELS)
def test_the_table_says_what_the_code_has(name):
    spec = MODELS[name]
    model_class = resolve_name(spec.class_path)
    assert issubclass(model_class, Sequencer if spec.counted else Network)
    assert all(type(preset) is spec.settings for preset in spec.presets.values())
    has_own_search = name in ("dbicsnnlm", "swaps")
    assert spec.in_search == (has_own_search or issubclass(model_class, Sequencer | PhraseLocal))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (("bets",), "did you mean best"),
        (("nnjm", "paper"), "preset for nnjm: 'paper'"),
        (("best", "auto", ["history_width"]), "history-width is for dbicsnnlm, not for best"),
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


def test_the_defaults_that_the_help_shows_are_the_cpu_presets():
    assert DBiCSNNLMSettings() == MODELS["dbicsnnlm"].presets["cpu"]
    defaults, preset = asdict(BestSettings()), asdict(MODELS["best"].presets["cpu"])
    for name in defaults.keys() - asdict(DBiCSNNLMSettings()).keys():
        assert defaults[name] == preset[name]


@pytest.mark.parametrize(
    ("model", "settings", "needs_trees"),
    [
        ("best", {}, False),
        ("osm", {}, False),
        ("dbicslm", {}, True),
        ("dbicsffnn", {}, True),
        ("dbicsnnlm", {}, True),
        ("dbicsnnlm", {"context": "window"}, False),
        ("dbilm", {"labelling": "Lex*Pos"}, False),
        ("dbilm", {"labelling": "Lex*Pos + Pos*Lex"}, True),
    ],
)
def test_a_model_says_whether_it_needs_trees_to_train(model, settings, needs_trees):
    spec = MODELS[model]
    assert spec.needs_trees(spec.settings.from_stored(settings)) == needs_trees
