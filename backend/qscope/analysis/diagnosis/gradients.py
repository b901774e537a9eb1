"""Trouble on the way back through the network."""

from qscope.analysis.diagnosis import remedies
from qscope.analysis.diagnosis.history import History, Symptom, cite, detector
from qscope.analysis.diagnosis.remedies import Change
from qscope.analysis.figures import figure
from qscope.config.networks import MlpNetwork
from qscope.protocol.rest.diagnosis import Remedy

_EXPLOSION = 100  # times the largest possible return; healthy runs peak below a fifth of that
_FADING = 300
_DEAD_SHARE = 0.85  # healthy networks for small tasks leave up to two thirds of a layer unused


def _layer(metric: str) -> str:
    return metric.partition(".")[2]


@detector("exploding_gradients", "Exploding gradients", metric="grad_norm")
def exploding(history: History) -> Symptom | None:
    norm = history.curve("grad_norm")
    # Where Q is scaled by the returns, so is every gradient.
    units = 2 if getattr(history.config.head, "normalize", False) else 1
    is_huge = norm.mean > _EXPLOSION * history.largest_return**units
    if is_huge.any():
        began, peak = norm.first_step(is_huge), int(norm.high.argmax())
        evidence = (
            f"The gradient's length reached {figure(norm.high[peak])} by step {norm.steps[peak]:,.0f}. "
            f"It began at {figure(norm.low[0])}, "
            f"and no return here can exceed {figure(history.largest_return)}."
        )
    elif norm.broke_at and not history.curve("reward").broke_at:
        began, evidence = norm.broke_at, f"By step {norm.broke_at:,} the gradient was no longer finite."
    else:
        return None
    changes = [
        remedies.lower_rate(history, 10),
        *remedies.clipping(history),
        *remedies.missing_stabilisers(history),
    ]
    return Symptom(
        "Large gradients make large weights, and large weights multiply the next gradient on its way back "
        "through each layer. One such step can undo all that was learned.",
        [cite(evidence, "grad_norm")],
        remedies.fork_before(history, began, *changes),
    )


@detector("vanishing_gradients", "Vanishing gradients")
def vanishing(history: History) -> Symptom | None:
    levels = {name: curve.level for name, curve in history.by_layer("layer_grad_norm").items()}
    if not levels:
        return None
    first, strongest = next(iter(levels)), max(levels, key=levels.__getitem__)
    if levels[first] * _FADING >= levels[strongest]:
        return None
    evidence = (
        f"The gradient's length is {figure(levels[strongest])} at {_layer(strongest)}, and only "
        f"{figure(levels[first])} at {_layer(first)}."
    )
    return Symptom(
        "On its way back, the sensitivity is multiplied by each layer's weights and by the slope of its "
        "activation. Here it has all but faded by the first layer, which therefore hardly learns.",
        [cite(evidence, *levels)],
        _against_vanishing(history),
        is_serious=not history.is_solved,
    )


def _against_vanishing(history: History) -> Remedy:
    network = history.config.network
    if not isinstance(network, MlpNetwork):
        adam = Change("let Adam rescale small gradients", {"optimizer": {"kind": "adam", "eps": 1e-12}})
        return remedies.fork(history, history.first_step, adam)
    activation = "relu" if network.activation in ("sigmoid", "tanh") else "leaky_relu"
    layers = Change(
        f"use {activation} units with He's first weights",
        {"network": {"activation": activation, "init": "he"}},
    )
    return remedies.afresh(layers, remedies.lower_rate(history, 3))


@detector("dead_units", "Dead units")
def dead_units(history: History) -> Symptom | None:
    if (states := history.curve("distinct_states.observed")) and states.level == 1:
        return None  # over one and the same state, every unit gives one output
    curves = history.by_layer("dead_units")
    shares = {name: curve.level for name, curve in curves.items()}
    if not (dead := [name for name, share in shares.items() if share >= _DEAD_SHARE]):
        return None
    network, worst = history.config.network, curves[max(dead, key=shares.__getitem__)]
    if isinstance(network, MlpNetwork) and network.init == "zeros":
        remedy = remedies.afresh(Change("draw the first weights at random", {"network": {"init": "uniform"}}))
    else:
        began = worst.first_step(worst.mean > _DEAD_SHARE / 2)
        remedy = remedies.fork_before(history, began, remedies.lower_rate(history, 10))
    counts = ", ".join(f"{shares[name]:.0%} of {_layer(name)}" for name in dead)
    return Symptom(
        "These units give the same output whatever the state. A unit that is always off, or saturated, "
        "gets no gradient, so it stays that way. Steps that are too large are the usual cause.",
        [cite(f"Over a sample of the replay, these never change: {counts}.", *dead)],
        remedy,
        is_serious=not history.is_solved,
    )
