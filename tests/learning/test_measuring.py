import pytest
import torch

from qscope.learning.monitoring.measuring import MetricWindow, read_layers
from qscope.learning.training import Training
from qscope.metrics import describe_metric
from tests.learning.helpers import SMALL_PONG, config_of, trained


def test_a_window_summarises_its_updates_and_episodes():
    training = Training(config_of(replay={"kind": "prioritized"}, metrics_every=60))
    window, steps = MetricWindow(training), []
    for step in training.run():
        window.add(step)
        steps.append(step)
    points = {point.name: point for point in window.close(seconds=2)}

    scores = [step.episode.score for step in steps if step.episode]
    expected = (600, pytest.approx(sum(scores) / len(scores)), min(scores), max(scores), len(scores))
    assert points["episode_return"][1:] == expected
    errors = [report.errors.abs().mean().item() for step in steps for report in step.updates]
    assert (points["td_error"].max, points["td_error"].samples) == (pytest.approx(max(errors)), 276)
    assert (points["steps_per_second"].mean, points["beta"].mean) == (300, 1)
    assert {"loss", "q_value", "epsilon", "grad_norm", "priority", "dead_units.dense1"} < set(points)
    assert all(map(describe_metric, points))
    assert window.close(seconds=1) == []


def test_layer_readings():
    training = trained()
    network = training.agent.online.network
    network.dense1.weight.fill_(0.5)  # 16 × 4 of them
    network.dense1.bias.copy_(torch.tensor([-99.0] * 4 + [99.0] * 12))
    readings = dict(read_layers(training))
    assert readings["layer_weight_norm.dense1"] == 4
    assert readings["dead_units.dense1"] == 0.25
    assert readings["layer_grad_norm.head"] == pytest.approx(network.head.weight.grad.norm().item())
    assert readings["layer_sensitivity.head"] == pytest.approx(network.head.bias.grad.norm().item())
    network.head.bias[0] = 1e6
    assert dict(read_layers(training))["top_action_share"] == 1


def test_distinct_states_are_counted_as_observed_and_as_a_table_has_them():
    readings = dict(read_layers(trained(env="Counter-v0", network={"kind": "tabular", "bins": 2})))
    assert (readings["distinct_states.observed"], readings["distinct_states.table"]) == (3, 2)


def test_layer_readings_are_from_before_clipping():
    training = trained(max_grad_norm=0.01)
    lengths = [length for name, length in read_layers(training, 5) if "grad" in name or "sensitivity" in name]
    assert torch.tensor(lengths).norm() == pytest.approx(5, rel=1e-4)


def test_a_cnn_reports_each_layer():
    names = [name for name, _ in read_layers(trained(SMALL_PONG, total_steps=70))]
    assert [name for name in names if name.startswith("dead")] == [
        f"dead_units.{layer}" for layer in ("conv1", "conv2", "conv3", "dense1")
    ]
