import copy

import numpy as np
import pytest
import torch

from qscope.config.environment import PixelObservation, StateObservation
from qscope.config.run import RunConfig
from qscope.envs.base import Feature, ObservationSpec
from qscope.learning.fast.activations import ACTIVATION_OF
from qscope.learning.fast.explicit import Explicit
from qscope.learning.networks.activations import ACTIVATIONS
from qscope.learning.networks.building import build_network
from qscope.learning.networks.layers import Dueling, Input, LayerNorm

FAST_ACTIVATIONS = [name for name, kind in ACTIVATIONS.items() if kind in ACTIVATION_OF]
VECTOR = ObservationSpec((5,), np.float32, 1.0, (Feature(-2, 2),) * 5)
GREY, COLOUR = ObservationSpec((13, 13), np.uint8, 1 / 255), ObservationSpec((13, 13, 3), np.uint8, 1 / 255)
HEADS = [{}, {"dueling": True}, {"shared_bias": True}, {"dueling": True, "shared_bias": True}]


def network_and_states(network, spec, batch=9, stack=2):
    config = RunConfig(
        env="", network=network, observation={"kind": "state", "frame_stack": stack, "normalize": True}
    )
    module = build_network(config, spec, actions=3)
    rng = np.random.default_rng(0)
    shape = (batch, stack, *spec.shape)
    states = (rng.integers(0, 256, shape) if spec.is_picture else rng.normal(size=shape)).astype(spec.dtype)
    if isinstance(module[0], Input):
        module[0].fit(states[:, 0])
    return module, torch.from_numpy(states)


def assert_equals_autograd(module, states, dtype=torch.float32, tolerance=1e-5):
    twin = copy.deepcopy(module)
    expected_q = twin(states)
    sensitivity = torch.randn(expected_q.shape, generator=torch.Generator().manual_seed(1))
    expected_q.backward(sensitivity)

    explicit = Explicit(module, torch.device("cpu"), dtype, "mse")
    explicit.gradient.fill_(99)  # whatever an earlier update left must be overwritten
    q = explicit.forward(states)
    explicit.backward(sensitivity)
    pairs = [(q, expected_q), (torch.from_numpy(explicit.q_values(states.numpy())), expected_q)]
    pairs += [
        (ours.grad, theirs.grad) for ours, theirs in zip(module.parameters(), twin.parameters(), strict=True)
    ]
    for ours, theirs in pairs:
        assert ours.dtype == torch.float32
        assert (ours - theirs).norm() <= tolerance * theirs.norm() + 1e-6


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize("activation", FAST_ACTIVATIONS)
def test_dense_backprop_equals_autograd(activation, head):
    network = {"kind": "mlp", "hidden": [7, 6, 5], "activation": activation, **head}
    assert_equals_autograd(*network_and_states(network, VECTOR))


@pytest.mark.parametrize(
    "network", [{"kind": "linear", **head} for head in HEADS] + [{"kind": "mlp", "hidden": []}]
)
def test_linear_backprop_equals_autograd(network):
    assert_equals_autograd(*network_and_states(network, VECTOR))


def test_wide_layers_equal_autograd_too():
    assert_equals_autograd(*network_and_states({"kind": "mlp", "hidden": [128, 128]}, VECTOR, batch=64))


def test_table_backprop_equals_autograd():
    assert_equals_autograd(*network_and_states({"kind": "tabular", "bins": 2}, VECTOR, batch=99, stack=1))


def cnn(activation="relu", pool="none"):
    conv = [
        {"channels": 4, "kernel": 3, "padding": 1, "pool": pool},
        {"channels": 5, "kernel": 3, "stride": 2},
    ]
    return {"kind": "cnn", "conv": conv, "hidden": [8], "activation": activation, "dueling": True}


@pytest.mark.parametrize("spec", [GREY, COLOUR])
@pytest.mark.parametrize("pool", ["none", "max", "average"])
@pytest.mark.parametrize("activation", FAST_ACTIVATIONS)
def test_convolutional_backprop_equals_autograd(activation, pool, spec):
    assert_equals_autograd(*network_and_states(cnn(activation, pool), spec))


@pytest.mark.parametrize(("network", "spec"), [({"kind": "mlp"}, VECTOR), (cnn(pool="max"), COLOUR)])
def test_backprop_through_layer_normalisation_equals_autograd(network, spec):
    assert_equals_autograd(*network_and_states(network | {"layer_norm": True}, spec))


def test_layer_normalisation_takes_in_every_channel_and_pixel_of_one_state():
    # The first has mean 2 and variance 3.
    images = torch.tensor([[1.0, 1, 1, 5], [7, 7, 7, 7]]).view(2, 2, 1, 2)
    expected = np.array([[-1, -1, -1, 3], [0, 0, 0, 0]]) / np.sqrt(3)
    assert LayerNorm()(images).flatten(1).numpy() == pytest.approx(expected, abs=1e-4)


def test_bfloat16_is_right_on_a_map_narrower_than_its_stride():
    network = {"kind": "cnn", "conv": [{"channels": 16, "kernel": 3, "stride": 2, "padding": 1}] * 3}
    made = network_and_states(
        network | {"activation": "tanh"}, ObservationSpec((2, 2), np.uint8, 1 / 255), stack=4
    )
    assert_equals_autograd(*made, dtype=torch.bfloat16, tolerance=0.03)


def test_bfloat16_is_close_to_float32():
    assert_equals_autograd(*network_and_states(cnn("tanh"), GREY), dtype=torch.bfloat16, tolerance=0.03)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("relu", [0, 1]),
        ("leaky_relu", [-0.1, 1]),
        ("elu", [1 / np.e - 1, 1]),
        ("tanh", [-0.761594, 0.761594]),
        ("sigmoid", [1 / (1 + np.e), np.e / (1 + np.e)]),
    ],
)
def test_activations(name, expected):
    assert ACTIVATIONS[name]()(torch.tensor([-1.0, 1.0])).tolist() == pytest.approx(expected)


def test_dueling_adds_the_value_to_centred_advantages():
    assert Dueling(3)(torch.tensor([[10.0, 1, 2, 6]]))[0].tolist() == pytest.approx([8, 9, 13])


def test_each_frame_of_a_stack_is_a_channel():
    states = torch.arange(2 * 13 * 13).remainder(251).to(torch.uint8).view(1, 2, 13, 13)
    torch.testing.assert_close(
        Input(GREY, PixelObservation(frame_stack=2), as_image=True)(states), states / 255
    )


def test_pixels_lose_their_mean_and_share_one_scale():
    # One pixel of four swings by ±2, so what is left has deviation 1, and is divided by twice that.
    frames = np.uint8([[[10, 50], [50, 50]], [[14, 50], [50, 50]]])
    layer = Input(ObservationSpec((2, 2), np.uint8, 1 / 255), PixelObservation(normalize=True), as_image=True)
    layer.fit(frames)
    assert layer(torch.tensor([[[[14, 50], [50, 56]]]], dtype=torch.uint8)).flatten().tolist() == [1, 0, 0, 3]


def test_features_get_unit_variance_unless_too_little_of_them_was_seen():
    def scales(frames):
        layer = Input(ObservationSpec((3,), np.float32), StateObservation(normalize=True), as_image=False)
        layer.fit(np.float32(frames))
        return layer.scale.tolist()

    # One that swings by ±0.02, one that never moves, and a flag that is raised once.
    frames = [[0.02, 5, 0], [-0.02, 5, 0]] * 499 + [[0.02, 5, 0], [-0.02, 5, 1]]
    assert scales(frames) == pytest.approx([50, 1, 8], rel=1e-3)
    assert scales(frames[:10])[0] == pytest.approx(10)


def test_a_table_has_a_row_for_each_combination_of_categories_and_bins():
    spec = ObservationSpec((4,), np.float32, 1.0, (Feature(categories=3), Feature(0, 8)))
    table = build_network(RunConfig(env="", network={"kind": "tabular", "bins": 4}), spec, actions=2).table
    states = torch.tensor([[1, 0, 0, -5], [0, 0, 1, 1.9], [0, 1, 0, 2], [0, 0, 1, 99]])
    assert table.weight.shape == (12, 2)
    assert table.rows_of(states[:, None]).tolist() == [0, 2, 1 + 3 * 1, 2 + 3 * 3]


@pytest.mark.parametrize(
    ("init", "deviation"),
    [
        ("uniform", (3 * 200) ** -0.5),
        ("xavier", (2 / 500) ** 0.5),
        ("he", (2 / 200) ** 0.5),
        ("orthogonal", (2 / 300) ** 0.5),
        ("small", 0.01),
        ("zeros", 0),
    ],
)
def test_initial_weights_have_their_textbook_spread(init, deviation):
    module, _ = network_and_states({"kind": "mlp", "hidden": [200, 300], "init": init}, VECTOR)
    assert module.dense2.weight.std().item() == pytest.approx(deviation, rel=0.02)


@pytest.mark.parametrize("as_image", [True, False])
@pytest.mark.parametrize("colours", [(), (3,)])
def test_differences_leave_the_changes_and_a_dimmed_newest_frame(as_image, colours):
    spec = ObservationSpec((2, 2, *colours), np.uint8, 1 / 255)
    plain, differing = (
        Input(spec, PixelObservation(frame_stack=3, differences=differences), as_image=as_image)
        for differences in (False, True)
    )
    states = torch.randint(256, (5, 3, *spec.shape), generator=torch.Generator().manual_seed(0))
    first, second, third = states.unbind(1)
    expected = torch.stack([second - first, third - second, 0.3 * third], 1)
    torch.testing.assert_close(differing(states.byte()), plain(expected))


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.2)])
def test_folded_strides_and_large_matrices_equal_autograd(dtype, tolerance):
    conv = [{"channels": count, "kernel": 4, "stride": 2} for count in (16, 32)]
    network = {"kind": "cnn", "conv": conv, "hidden": [256, 256], "dueling": True}
    screens = ObservationSpec((42, 42), np.uint8, 1 / 255)
    assert_equals_autograd(*network_and_states(network, screens, batch=16, stack=4), dtype, tolerance)


@pytest.mark.parametrize("kind", ["mlp", "cnn"])
@pytest.mark.parametrize("batch", [1, 20])
def test_screens_prepared_a_few_at_a_time_equal_the_whole_batch(kind, batch):
    config = RunConfig(env="", network={"kind": kind}, observation=PixelObservation(differences=True))
    network = build_network(config, ObservationSpec((84, 84), np.uint8, 1 / 255), actions=3)
    shape = (batch, config.observation.frame_stack, 84, 84)
    states = torch.randint(256, shape, generator=torch.Generator().manual_seed(0), dtype=torch.uint8)
    explicit = Explicit(network, torch.device("cpu"), torch.float32, "mse")
    torch.testing.assert_close(explicit.outputs(states), network(states))
