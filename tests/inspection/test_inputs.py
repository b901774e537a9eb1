"""What Sees says the network is given, against the observations and against Update's first layer."""

import numpy as np
import pytest
import safetensors.numpy
import torch
from numpy.testing import assert_allclose

from qscope.envs.layout import Layout
from qscope.inspection.overlays import compute_extras
from qscope.inspection.views.backprop import GetBackprop
from tests.inspection.helpers import tiles_of
from tests.inspection.test_update import open_an_update
from tests.learning.helpers import SMALL_PONG, trained


def seen(training):
    runner = training.runners[0]
    return runner.state, compute_extras(
        runner.state, training.agent.online, Layout(runner.env), {"sees"}
    ).input


def test_stacked_and_normalised_features_can_be_redone_from_the_state():
    training = trained(observation={"frame_stack": 3, "normalize": True}, total_steps=50)
    state, given = seen(training)
    assert (given.size, [each.index for each in given.features]) == (12, list(range(12)))
    assert [(each.name, each.age) for each in given.features[2::4]] == [
        ("pole angle", age) for age in (2, 1, 0)
    ]
    observed, mean, scale, values = np.array(
        [(each.observed, each.mean, each.scale, each.given) for each in given.features]
    ).T
    assert_allclose(observed, state.flatten())
    assert_allclose(mean, np.tile(training.replay_buffer.frames_for_statistics().mean(0), 3), atol=1e-5)
    assert_allclose([values, given.values], [(observed - mean) * scale] * 2, atol=1e-5)
    assert abs(values - observed).max() > 0.5
    assert ["stacked" in given.steps[0], "warm-up" in given.steps[1]] == [True, True]


def test_a_one_hot_names_the_input_that_is_1():
    state, given = seen(trained(env="FrozenLake-v1", observation={"frame_stack": 2}, total_steps=30))
    older, newer = state.argmax(1)
    assert [(each.index, each.name, each.given) for each in given.features] == [
        (older, f"state = {older}", 1),
        (16 + newer, f"state = {newer}", 1),
    ]
    assert np.flatnonzero(given.values).tolist() == [older, 16 + newer]


def test_pixels_are_shown_scaled_and_as_differences():
    observation = {"normalize": False, "differences": True}
    state, given = seen(trained(SMALL_PONG, observation=observation, total_steps=70))
    frames = state / 255
    expected = [*np.diff(frames, axis=0), 0.3 * frames[-1]]
    assert_allclose(tiles_of(given.planes), expected, atol=given.planes.scale / 100)
    assert (given.size, given.steps[1]) == (state.size, "Bytes are divided by 255.")


@pytest.mark.parametrize(
    "changes",
    [{"observation": {"frame_stack": 2, "normalize": True}}, {"env": "Sampled-v0"}],
    ids=["normalised", "mixed"],
)
def test_the_input_is_what_the_first_layer_multiplies(changes):
    opened_update, snapshot, _ = open_an_update(steps=60, **changes)
    backprop, w = GetBackprop(sample=3).compute(opened_update), safetensors.numpy.load(snapshot.online)
    first, values = backprop.layers[0].flat, np.array(backprop.input.values)
    assert_allclose(first.n, w["dense1.weight"] @ values + w["dense1.bias"], atol=1e-5)
    assert first.change.a == values[first.change.columns].tolist()
    assert [each.given for each in backprop.input.features] == [
        values[each.index] for each in backprop.input.features
    ]


def test_a_table_is_given_the_row_that_holds_its_q_values():
    training = trained(network={"kind": "tabular"}, optimizer={"lr": 0.1})
    state, given = seen(training)
    network = training.agent.online.network
    assert (
        network.table.weight[given.row].tolist() == network(torch.tensor(state[None]))[0].tolist() != [0, 0]
    )
