"""Q-values that are not to be believed."""

import math

import numpy as np

from qscope.analysis.diagnosis import remedies
from qscope.analysis.diagnosis.history import History, Symptom, cite, detector
from qscope.analysis.diagnosis.remedies import Change
from qscope.analysis.figures import figure
from qscope.config.heads import CategoricalHead

_BEYOND_REACH = 1.5
_EVALUATIONS = 5
_MIN_GAP = 1 / 3
_READINGS = 3
_PILED_UP = 0.2


@detector("diverging", "Diverging Q-values", metric="q_value")
def diverging(history: History) -> Symptom | None:
    q, reach = history.curve("q_value"), history.largest_return
    level = q.level if q else 0
    if q.broke_at or (history.run.diverged and history.step == history.run.step):
        began = q.broke_at or history.step
        evidence = f"By step {began:,} the numbers were no longer finite."
    elif abs(level) > _BEYOND_REACH * reach:
        began = history.step
        evidence = (
            f"Q is now about {figure(level)}. "
            f"No reward has been larger than {figure(history.largest_reward)}, "
            f"so at γ = {history.config.gamma:g} no return can be larger than {figure(reach)}."
        )
    else:
        return None
    if (is_beyond := np.abs(q.mean) > reach).any():
        began = q.first_step(is_beyond)

    stabilisers, lower_rate = remedies.missing_stabilisers(history), remedies.lower_rate(history, 10)
    changes = [*stabilisers, lower_rate, *remedies.clipping(history)]
    return Symptom(
        "Each update moves Q towards a target that is made from Q itself. Here the two are chasing each "
        "other away from any return that the environment can give.",
        [cite(evidence, "q_value")],
        remedies.fork_before(history, began, *changes),
    )


@detector("narrow_range", "Too narrow a range of returns")
def narrow_range(history: History) -> Symptom | None:
    head, rewards, lengths = history.config.head, history.curve("reward"), history.curve("episode_length")
    if not isinstance(head, CategoricalHead) or not rewards:
        return None
    steps = 1 / (1 - history.config.gamma) if history.config.gamma < 1 else math.inf
    if lengths and lengths.high.max() < (history.config.max_episode_steps or 0):
        steps = min(steps, lengths.high.max())
    # Mass may rightly lie on an edge that no return can pass, such as 0 where no reward is negative.
    edges = {
        "low": head.low is None or min(rewards.low.min(), rewards.low.min() * steps) < head.low,
        "high": head.high is None or max(rewards.high.max(), rewards.high.max() * steps) > head.high,
    }
    for side, can_be_passed in edges.items():
        mass = history.curve(metric := f"edge_mass.{side}")
        if can_be_passed and len(mass) >= _READINGS and mass.recent.min() > max(_PILED_UP, 2 / head.atoms):
            break
    else:
        return None
    if head.low is None:
        change = Change("use a quantile head, which needs no range", {"head": {"kind": "quantile"}})
    else:
        change = Change("let the range follow the returns", {"head": {"low": None, "high": None}})
    atom = "first" if side == "low" else "last"
    return Symptom(
        "A categorical head can predict only returns within its range, and counts any beyond as the edge "
        "itself. Actions that all reach the edge look equally good, however much they differ.",
        [
            cite(
                f"Lately, {mass.recent.mean():.0%} of the predicted probability is on the {atom} atom.",
                metric,
            )
        ],
        remedies.afresh(change),
        is_serious=not history.is_solved,
        explains=("overestimation", "one_action", "forgetting"),
    )


@detector("overestimation", "Overestimation", metric="predicted_q")
def overestimation(history: History) -> Symptom | None:
    predicted, actual = history.curve("predicted_q"), history.curve("actual_return")
    # The first checkpoint has learned nothing, and neither has a run that is still in its warm-up.
    if min(len(predicted), len(actual)) <= _EVALUATIONS or not (q := history.curve("q_value")):
        return None
    if (since := int(predicted.steps[-_EVALUATIONS])) < q.steps[0] or not history.largest_reward:
        return None
    expected, got = predicted.mean[-_EVALUATIONS:], actual.mean[-_EVALUATIONS:]
    reward, episodes = history.curve("reward"), max(1, history.config.evaluation.episodes)
    noise = float(np.ptp([reward.low, reward.high])) / 2 / math.sqrt(episodes)
    is_wide = expected - got > np.maximum(_MIN_GAP * np.maximum(abs(expected), abs(got)), noise)
    is_catching_up = got[-1] - got[0] > (expected[0] - got[0]) / 2
    # Q starts near zero, so where rewards are costs it is too high until it has come down.
    is_coming_down = expected[-1] < min(0, expected[0]) or abs(expected[-1]) < -got[-1] / 10
    if not is_wide.all() or is_catching_up or is_coming_down:
        return None
    changes = remedies.missing_stabilisers(history)
    if not history.config.double:
        changes.append(Change("use Double DQN", {"double": True}))
    return Symptom(
        "The agent expects much more than it gets. A target takes the largest of several noisy Q-values, "
        "which is too high on average, and bootstrapping passes the excess on.",
        [
            cite(
                f"At each of the last {_EVALUATIONS} checkpoints, from step {since:,} on, Q was far above "
                f"what followed. In greedy play it predicted {figure(expected.mean())} on average, and got "
                f"{figure(got.mean())}.",
                "predicted_q",
                "actual_return",
            )
        ],
        remedies.fork(history, history.first_step, *changes, remedies.lower_rate(history, 3)),
        # Early optimism is harmless while the score is on its way up.
        is_serious=not (history.is_solved or (history.progress < 1 / 2 and history.has_improved)),
    )
