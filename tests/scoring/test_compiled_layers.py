"""The layers that `best` runs on a CPU, against float64."""

import os
import subprocess
import sys

import numpy as np
import pytest

from dbics.scoring.features.layers.integer_products import HAS_INTEGER_PRODUCTS
from dbics.scoring.features.layers.linear_layers import linear_layer
from dbics.scoring.features.layers.lstm_steps import SteppedLSTM
from tests.plain.best import PlainBest

needs_avx2 = pytest.mark.skipif(not HAS_INTEGER_PRODUCTS, reason="needs AVX2")


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@pytest.mark.parametrize("rows", [0, 1, 8, 13])
@pytest.mark.parametrize(("width", "out_width"), [(1, 1), (7, 33), (256, 64), (768, 5)])
def test_a_linear_layer_is_near_the_exact_product(rows, width, out_width):
    inputs, weight, bias = normal(rows, width), normal(out_width, width), normal(out_width)
    found = linear_layer(weight, bias)(inputs)
    assert found.shape == (rows, out_width) and found.dtype == np.float32
    lengths = np.outer(np.linalg.norm(inputs, axis=1), np.linalg.norm(weight, axis=1))
    assert (np.abs(found - (inputs.astype(float) @ weight.T + bias)) < 1e-4 * lengths).all()


@pytest.mark.parametrize("scale", [0, 1e-6, 1, 1e6])
def test_the_largest_sums_do_not_overflow(scale):
    rows = np.vstack([np.ones(1000), -np.ones(1000), np.eye(2, 1000), -np.eye(2, 1000)])
    rows = (scale * rows).astype(np.float32)
    np.testing.assert_allclose(linear_layer(rows)(rows), rows.astype(float) @ rows.T, rtol=1e-3)


def test_a_row_that_is_not_a_number_spoils_only_its_own_outputs():
    inputs = normal(3, 8)
    inputs[1, 2] = np.nan
    assert np.isnan(linear_layer(normal(1, 8))(inputs))[:, 0].tolist() == [False, True, False]


@needs_avx2
def test_a_rows_digits_do_not_depend_on_the_other_rows():
    layer, inputs = linear_layer(normal(70, 160), normal(70)), normal(21, 160)
    assert (np.vstack([layer(row[None]) for row in inputs]) == layer(inputs)).all()


@pytest.mark.parametrize("scale", [0.1, 1, 1000])
def test_the_lstm_equals_the_plain_one_even_when_its_gates_saturate(scale):
    shapes = {"weight_ih": (80, 1), "weight_hh": (80, 20), "bias_ih": (80,), "bias_hh": (80,)}
    weights = {f"lstm.{name}_l0": 0.2 * normal(*shape) for name, shape in shapes.items()}
    lstm, inputs = SteppedLSTM(weights, "lstm"), scale * normal(9, 1)
    state, gates = lstm.start(1), lstm.gates_from_inputs(inputs)
    for step, expected in enumerate(PlainBest(weights, {}).lstm("lstm", inputs)):
        state = lstm.step(state, np.array([0]), gates, np.array([step]))
        np.testing.assert_allclose(state.output[0], expected, atol=3e-4)


@needs_avx2
@pytest.mark.parametrize(("name", "features"), [("haswell", "+avx2,+fma"), ("generic", "")])
def test_the_layers_of_other_processors(name, features, tmp_path):
    """Numba compiles for the named processor, whose instructions this one has too."""
    settings = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    command = [sys.executable, "-m", "pytest", __file__, "-k", "not other_processors"]
    command += ["--noconftest", "--basetemp", tmp_path]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert ("skipped" in done.stdout) == (name == "generic")
