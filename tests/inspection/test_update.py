"""The inspector's numbers, against arithmetic that shares no code with it or with the learner."""

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

from qscope.config.merging import merge
from qscope.envs.layout import Layout
from qscope.envs.runner import make_env
from qscope.inspection.batch_analysis import BatchAnalysis
from qscope.inspection.collecting import ReplaySurvey, UpdateRecorder
from qscope.inspection.overlays import compute_extras
from qscope.inspection.stored import snapshot_checkpoint
from qscope.inspection.update_analysis import UpdateAnalysis
from qscope.inspection.views.backprop import GetBackprop
from qscope.inspection.views.replay import GetReplay
from qscope.inspection.views.update import GetUpdate
from qscope.learning.saving.snapshot import snapshot
from qscope.learning.td import q_of
from qscope.learning.training import Training
from qscope.protocol.rest.inspection import Source
from qscope.protocol.workers.manifest import Manifest
from tests.inspection.helpers import opened, result_of, tiles_of
from tests.learning.helpers import RAINBOW, SMALL, SMALL_PONG, advance, config_of, trained

LIVE = Source(step=0, checkpoint_id=None)
RATE = 0.01


def open_an_update(base=SMALL, steps=150, **changes):
    """A real update of a run in progress, and the learner's own report of it."""
    training = Training(config_of(base, **changes))
    advance(training, steps)
    training.hooks.append(recorder := UpdateRecorder(training))
    stats = next(step.updates[-1] for step in training.run() if step.updates)
    return (
        UpdateAnalysis(training.config, make_env(training.config), recorder.latest, LIVE),
        recorder.latest,
        stats,
    )


def view_replay(training):
    sample = ReplaySurvey(training).collect(len(training.actions))
    return GetReplay().compute(BatchAnalysis(training.config, make_env(training.config), sample, LIVE))


def forward(weights, states):
    """The net inputs and outputs of a network with one tanh layer."""
    w = safetensors.numpy.load(weights)
    n = states[:, 0].astype(float) @ w["dense1.weight"].T + w["dense1.bias"]
    return n, np.tanh(n), np.tanh(n) @ w["head.weight"].T + w["head.bias"]


@pytest.mark.parametrize(
    ("double", "loss", "replay", "clip"),
    [(False, "mse", "uniform", None), (True, "huber", "prioritized", 0.1)],
)
def test_a_dense_update_from_batch_to_new_weights(double, loss, replay, clip):
    opened_update, snapshot, report = open_an_update(
        double=double,
        loss=loss,
        n_step=3,
        max_grad_norm=clip,
        replay={"kind": replay},
        network={"activation": "tanh"},
        optimizer={"kind": "sgd", "lr": RATE},
    )
    s, a, r, discount, s2, *_, priorities = snapshot.transitions
    rows, w = np.arange(16), safetensors.numpy.load(snapshot.online)
    n, hidden, q = forward(snapshot.online, s)
    scored = forward(snapshot.target, s2)[2]
    chosen = (forward(snapshot.online, s2)[2] if double else scored).argmax(1)
    y = r + discount * scored[rows, chosen]
    delta = y - q[rows, a]
    beta = 0.4 + 0.6 * snapshot.step / 600
    importance = np.ones(16) if priorities is None else (priorities / priorities.min()) ** -beta
    losses = delta**2 if loss == "mse" else np.where(abs(delta) < 1, delta**2 / 2, abs(delta) - 0.5)
    s_head = np.eye(2)[a] * (importance * (-2 * delta if loss == "mse" else -delta.clip(-1, 1)))[:, None]
    s_hidden = (1 - hidden**2) * (s_head @ w["head.weight"])
    gradients = {"dense1": s_hidden.T @ s[:, 0] / 16, "head": s_head.T @ hidden / 16}
    norm = np.sqrt(sum((g**2).sum() for g in (*gradients.values(), s_hidden.mean(0), s_head.mean(0))))
    factor = min(1, (clip or np.inf) / norm)

    def check(shown, expected):
        assert_allclose(shown, expected, rtol=1e-4, atol=2e-6)

    update = GetUpdate(limit=16).compute(opened_update)
    for field, expected in {
        "q_values": q,
        "next_q_target": scored,
        "next_action": chosen,
        "target": y,
        "td_error": delta,
        "weight": importance,
        "loss": losses,
        "q_values_after": forward(snapshot.after, s)[2],
    }.items():
        check([getattr(sample, field) for sample in update.samples], expected)
    check([update.loss, update.grad_norm, update.clip_factor], [(importance * losses).mean(), norm, factor])
    check([*update.td_errors, update.grad_norm], [*-report.errors.numpy(), report.grad_norm])
    assert (factor < 1, update.samples[0].next_q_online is not None, update.notes) == (double, double, [])
    assert_allclose(r[discount > 0], 1 + 0.99 + 0.99**2, rtol=1e-6)

    backprop = GetBackprop(sample=5).compute(opened_update)
    check(backprop.sensitivity, s_head[5])
    check(backprop.classifier_sensitivity, np.exp(q[5]) / np.exp(q[5]).sum() - np.eye(2)[a[5]])
    passes = [(s[5, 0], n[5], hidden[5], s_hidden[5]), (hidden[5], q[5], q[5], s_head[5])]
    for layer, (below, *numbers) in zip(backprop.layers, passes, strict=True):
        check([layer.flat.n, layer.flat.a, layer.flat.s], numbers)
        change = layer.flat.change
        corner = np.ix_(change.rows, change.columns)
        before, own = w[f"{layer.name}.weight"][corner], np.outer(numbers[2], below)[corner]
        check([change.before, change.gradient, change.plain_step], [before, own, before - RATE * own])
        check(change.batch_gradient, gradients[layer.name][corner])
        check(change.after, before - RATE * factor * gradients[layer.name][corner])


def by_hand(optimizer, g, mean=0, mean_square=0, count=0):
    """The step for a rate of 1, as in the papers."""
    if optimizer.kind == "adam":
        m = (optimizer.beta1 * mean + (1 - optimizer.beta1) * g) / (1 - optimizer.beta1 ** (count + 1))
        v = (optimizer.beta2 * mean_square + (1 - optimizer.beta2) * g**2) / (
            1 - optimizer.beta2 ** (count + 1)
        )
        return -m / (v**0.5 + optimizer.eps)
    if optimizer.kind == "rmsprop":
        m = optimizer.decay * mean + (1 - optimizer.decay) * g
        v = optimizer.decay * mean_square + (1 - optimizer.decay) * g**2
        return -g / (v - optimizer.centered * m**2 + optimizer.root_eps) ** 0.5
    return -g


@pytest.mark.parametrize(
    ("optimizer", "changes"),
    [
        ({"kind": "adam"}, {"network": {"hidden": [64, 80]}}),  # a wide matrix lies transposed in memory
        ({"kind": "adam"}, {"network": {"kind": "tabular"}}),
        ({"kind": "adam"}, {"network": {"kind": "custom", "name": "plain"}}),
        ({"kind": "rmsprop"}, {}),
        ({"kind": "rmsprop", "centered": False}, {}),
        ({"kind": "sgd"}, {}),
        (
            {"kind": "adam"},
            {
                "env": "Sampled-v0",
                "env_kwargs": {"space": "image"},
                "observation": {"size": 8},
                "network": {"conv": [{"channels": 2, "kernel": 3}], "hidden": []},
            },
        ),
    ],
    ids=["adam", "table", "custom", "centred", "rmsprop", "sgd", "convolution"],
)
def test_the_optimisers_step_can_be_redone_by_hand(optimizer, changes):
    opened_update, snapshot, _ = open_an_update(
        optimizer=optimizer | {"lr": RATE}, max_grad_norm=0.1, replay={"kind": "prioritized"}, **changes
    )
    update, backprop = (
        GetUpdate(limit=16).compute(opened_update),
        GetBackprop(sample=5).compute(opened_update),
    )
    weights = [(update.least_priority / sample.priority) ** update.beta for sample in update.samples]
    assert_allclose(weights, snapshot.weights, rtol=1e-5)
    assert backprop.clip_factor == update.clip_factor == pytest.approx(0.1 / update.grad_norm)

    steps = [layer.step for layer in backprop.layers if layer.step]
    assert steps
    for step in steps:
        g = update.clip_factor * step.batch_gradient
        change = update.learning_rate * by_hand(opened_update.config.optimizer, g, **step.state_before)
        assert change != 0
        assert [step.gradient, step.change] == pytest.approx([g, change], rel=1e-3)
        assert step.after - step.before == pytest.approx(change, rel=1e-3, abs=1e-7)


def test_a_convolutions_pictures_hold_its_gradients():
    conv = [{"channels": 3, "kernel": 6, "stride": 4}]
    opened_update, snapshot, _ = open_an_update(
        SMALL_PONG,
        70,
        precision="float32",
        loss="mse",
        network={"conv": conv, "hidden": [], "dueling": False, "layer_norm": False},
        observation={"normalize": False, "differences": False},
    )
    backprop, w = GetBackprop(sample=2).compute(opened_update), safetensors.numpy.load(snapshot.online)
    sample, pictures = backprop.sample, backprop.layers[0].image
    assert np.array_equal(
        np.asarray(opened(sample.state.picture))[..., 0], np.hstack(snapshot.transitions.states[2])
    )

    patches = sliding_window_view(snapshot.transitions.states[2] / 255, (6, 6), (1, 2))[:, ::4, ::4]
    z = np.einsum("cyxij,fcij->fyx", patches, w["conv1.weight"]) + w["conv1.bias"][:, None, None]
    da = np.moveaxis((-2 * sample.td_error * w["head.weight"][sample.action]).reshape(10, 10, 3), 2, 0)
    dz = da * (z > 0)
    dw, db = np.einsum("fyx,cyxij->fcij", dz, patches).reshape(12, 6, 6), dz.sum((1, 2), keepdims=True)
    for name, expected in {"a": z.clip(0), "da": da, "dz": dz, "dw": dw, "db": db}.items():
        sheet = getattr(pictures, name)
        assert sheet.scale == pytest.approx(abs(expected).max(), rel=1e-4)
        assert_allclose(tiles_of(sheet), expected, atol=sheet.scale / 120)


@pytest.mark.parametrize(
    "changes",
    [
        {"network": {"kind": "tabular"}, "optimizer": {"lr": 0.1}},
        {"network": {"kind": "linear", "dueling": True, "shared_bias": True}, "target": {"kind": "none"}},
        {"network": {"kind": "custom", "name": "plain"}, "replay": {"kind": "none"}},
        {"env": "Sampled-v0", "observation": {"frame_stack": 2}},
        {
            "env": "Sampled-v0",
            "env_kwargs": {"space": "image"},
            "observation": {"size": 12, "grayscale": False},
            "network": {"conv": [{"channels": 2, "kernel": 3, "pool": "max"}]},
        },
    ],
    ids=["table", "dueling", "custom", "dict", "pooled"],
)
def test_every_kind_of_network_agrees_with_its_learner(changes):
    opened_update, _, report = open_an_update(steps=60, **changes)
    update = GetUpdate(limit=1).compute(opened_update)
    assert_allclose(update.td_errors, -report.errors, rtol=1e-4, atol=1e-5)
    assert update.grad_norm == pytest.approx(float(report.grad_norm), rel=1e-4)
    backprop = GetBackprop(sample=0).compute(opened_update)
    assert backprop.layers[-1].flat.a == pytest.approx(update.samples[0].q_values, abs=1e-6)
    assert backprop.layers[-1].flat.s == backprop.sensitivity


def test_dropout_is_owned_up_to():
    opened_update, _, _ = open_an_update(network={"kind": "custom", "name": "noisy"})
    assert "training mode" in GetUpdate(limit=0).compute(opened_update).notes[0]


def collect_from_checkpoint(training, of):
    taken = snapshot(training)
    files = {name: safetensors.torch.save(tensors) for name, tensors in taken.tensors.items()}
    for name, chunk in taken.chunks.items():
        files[name] = chunk.rows.tobytes()
        chunk.returned.set()
    manifest = Manifest(training.step, 0, dict.fromkeys(files, ()), taken.state)

    def read(name):
        yield
        return files[name]

    return result_of(snapshot_checkpoint(training.config, training.runners[0].env, manifest, of, read))


@pytest.fixture(scope="module")
def wrapped():
    """Frames so large that they lie in several chunks, in a ring that has been written round."""
    return trained(
        env="Sampled-v0",
        env_kwargs={"space": "image"},
        total_steps=400,
        train_every=20,
        replay={"kind": "prioritized", "capacity": 100},
        observation={"size": 256, "frame_stack": 1},
        network={"conv": [{"channels": 1, "kernel": 32, "stride": 32}]},
    )


def test_a_checkpoint_gives_the_same_replay_and_update_as_its_trainer(wrapped):
    assert wrapped.replay_buffer.frames.count > wrapped.replay_buffer.frames.size
    stored, live = (
        collect_from_checkpoint(wrapped, "replay"),
        ReplaySurvey(wrapped).collect(2),
    )
    assert (stored.contents, stored.online, stored.target) == (live.contents, live.online, live.target)
    assert all(map(np.array_equal, stored.transitions, live.transitions))

    stored = collect_from_checkpoint(wrapped, "update")
    wrapped.hooks.append(recorder := UpdateRecorder(wrapped))
    wrapped.update()
    live = recorder.latest
    assert all(map(np.array_equal, stored.transitions, live.transitions))
    assert stored.after == live.after != live.online


def test_the_replay_is_counted_and_its_surprises_are_the_largest_errors():
    training = Training(config_of(replay={"kind": "prioritized"}, total_steps=305))
    steps = list(training.run())[-200:]
    replay = view_replay(training)
    assert (replay.size, replay.capacity, replay.examined) == (200, 200, 200)
    assert replay.actions == np.bincount([step.choice[0] for step in steps]).tolist()
    assert replay.terminal == sum(step.outcome.terminal for step in steps)
    assert (replay.rewards.edges, replay.rewards.counts) == ([0.5, 1.5], [200])
    assert {sum(bars.counts) for bars in (replay.ages, replay.priorities, replay.td_errors)} == {200}

    slots = torch.arange(105, 305)
    batch = training.replay_buffer.gather(slots)
    errors = training.agent.targets(batch) - q_of(training.agent.online.predict(batch.states), batch.actions)
    worst = errors.abs().argsort(descending=True)[:8]
    assert [transition.age for transition in replay.surprising] == (199 - worst).tolist()
    assert_allclose([transition.td_error for transition in replay.surprising], errors[worst], rtol=1e-4)
    training.sampler.prepare(training.step, training.updates)
    priorities = training.sampler.tree.leaves[slots]
    assert replay.draw_chances[0] == pytest.approx(float(priorities[-8:].sum() / priorities.sum()))


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA card")
@pytest.mark.parametrize("base", [SMALL, SMALL_PONG, merge(SMALL, RAINBOW)], ids=["dense", "cnn", "rainbow"])
def test_an_update_that_is_a_cuda_graph_can_be_opened(base):
    changes = {"device": "cuda", "precision": "float32", "replay": {"kind": "prioritized"}}
    opened_update, snapshot, report = open_an_update(base, **changes)
    assert_allclose(
        GetUpdate(limit=1).compute(opened_update).td_errors, -report.errors.cpu(), rtol=1e-3, atol=1e-4
    )
    assert snapshot.after != snapshot.online

    training = trained(base, total_steps=150, **changes)
    runner = training.runners[0]
    assert view_replay(training).surprising
    extras = compute_extras(
        runner.state, training.agent.online, Layout(runner.env), {"saliency", "activations"}
    )
    q_values = training.agent.online.q_values(runner.state[None])[0]
    assert_allclose(extras.activations[-1].values, q_values, atol=1e-3)
    assert extras.saliency.unavailable is None
