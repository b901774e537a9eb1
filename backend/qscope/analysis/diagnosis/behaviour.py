"""Trouble that shows in how the agent plays."""

import math

import numpy as np

from qscope.analysis.diagnosis import remedies
from qscope.analysis.diagnosis.history import History, MetricCurve, Symptom, cite, detector
from qscope.analysis.diagnosis.remedies import Change
from qscope.analysis.figures import figure
from qscope.config.methods import UniformReplay
from qscope.protocol.rest.diagnosis import Remedy

_ONE_ACTION = 0.98
_ACTION_REPEAT = 30
_SLUMP = 3  # scores in a row
_SCORE_POINTS = 20
_REAL_CLIMB = 0.1
_SHORT_SIGHTED = 0.8  # a γ that looks five steps ahead
_FAR_TOO_SLOW = 50  # times below the usual rate


@detector("no_reward", "No reward ever seen", metric="reward")
def no_reward(history: History) -> Symptom | None:
    reward, lengths, config = history.curve("reward"), history.curve("episode_length"), history.config
    if not reward or np.ptp([reward.low, reward.high]) or not history.has_had_time:
        return None
    # With one and the same reward at every step, an episode's end is the signal: a goal, or a fall.
    always_timed_out = bool(lengths) and lengths.low.min() == config.max_episode_steps
    paid = f"Every one of {history.steps_taken:,} steps has paid"
    if reward.low[0] == 0:
        evidence = cite(f"{paid} 0.", "reward")
    elif reward.low[0] < 0 and always_timed_out:
        evidence = cite(f"{paid} {reward.low[0]:g}, and every episode has timed out.", "episode_return")
    else:
        return None
    # On a grid, a repeated action only pushes against a wall.
    holding_may_help = (
        history.run.environment.family != "toy_text" and config.exploration.repeat < _ACTION_REPEAT
    )
    factor, repeat = (2, _ACTION_REPEAT) if holding_may_help else (5, None)
    exploring = remedies.more_exploration(factor * config.total_steps // 2, repeat)
    return Symptom(
        "Nothing that the agent has tried has gone better than anything else, so it has nothing to learn "
        "from. It has to stumble on a reward first.",
        [evidence],
        remedies.fork(history, history.first_step, exploring, remedies.longer(history, factor)),
    )


@detector("one_action", "Collapse to one action")
def one_action(history: History) -> Symptom | None:
    shares = history.curve("top_action_share")
    if len(history.run.actions) == 1 or len(shares) < _SLUMP or history.is_early:
        return None
    if shares.recent.min() < _ONE_ACTION:
        return None
    share = shares.recent.mean()
    evidence = f"Lately, one and the same action has been greedy in {share:.0%} of replayed states."
    exploring = remedies.more_exploration(history.own_steps // 2)
    return Symptom(
        "The agent takes the same action whatever it sees. Unless that is the best policy here, its "
        "network is ignoring the state, and its replay is filling with that one action.",
        [cite(evidence, "top_action_share")],
        remedies.fork(history, history.first_step, exploring, remedies.lower_rate(history, 3)),
        is_serious=not (history.is_solved or history.has_improved),
    )


def _scores(history: History) -> tuple[str, MetricCurve, int]:
    """The best measure of play that the run has, and about how many episodes are in each point."""
    if episodes := history.config.evaluation.episodes:
        return "eval_return", history.curve("eval_return"), episodes
    scores = history.curve("episode_return")
    if not scores:
        return "episode_return", scores, 1
    starts = np.arange(0, len(scores), max(1, len(scores) // _SCORE_POINTS))
    counts = np.diff([*starts, len(scores)])
    means = np.add.reduceat(scores.mean, starts) / counts
    low, high = np.minimum.reduceat(scores.low, starts), np.maximum.reduceat(scores.high, starts)
    grouped = MetricCurve(scores.steps[starts + counts - 1], means, low, high, None)
    return "episode_return", grouped, int(counts[0])


@detector("forgetting", "Forgetting after a peak", metric="episode_return")
def forgetting(history: History) -> Symptom | None:
    metric, scores, episodes_per_point = _scores(history)
    if len(scores) < _SLUMP + 2:
        return None
    before, since = scores.mean[:-_SLUMP], scores.mean[-_SLUMP:]
    held = np.minimum(before[1:], before[:-1])  # one lucky score is no peak
    peak = int(held.argmax()) + 1
    climb = held.max() - before[: peak + 1].min()
    noise = (scores.high - scores.low)[-_SLUMP:].mean() / math.sqrt(episodes_per_point)
    if climb <= noise or held.max() - since.max() <= max(climb / 2, noise):
        return None
    # A rise of a small part of the way to the solved score is nothing to forget.
    if history.solved_score is not None and climb < _REAL_CLIMB * (history.solved_score - before.min()):
        return None
    best = int(before.argmax())
    evidence = (
        f"It scored {figure(before[best])} at step {scores.steps[best]:,.0f}, and at most "
        f"{figure(since.max())} since step {scores.steps[-_SLUMP]:,.0f}."
    )
    changes, replay = remedies.missing_stabilisers(history), history.config.replay
    if isinstance(replay, UniformReplay) and replay.capacity < min(50_000, history.config.total_steps // 2):
        capacity = min(100_000, history.config.total_steps)
        changes.append(Change(f"keep {capacity:,} transitions", {"replay": {"capacity": capacity}}))
    by = int(scores.steps[best])
    return Symptom(
        "The agent played far better than it does now. Once it succeeds, its replay holds fewer of the "
        "mistakes that taught it, and large steps wear away what it knew.",
        [cite(evidence, metric)],
        remedies.fork(history, by, *changes, remedies.lower_rate(history, 4, by)),
    )


@detector("not_started", "Learning has not started")
def not_started(history: History) -> Symptom | None:
    return _no_better(history) if history.curve("q_value") or history.run.diverged else _warming_up(history)


def _warming_up(history: History) -> Symptom | None:
    config, own_steps = history.config, history.own_steps
    # A fork that took its parent's replay has been through the warm-up already.
    if history.run.parent and history.run.parent.with_replay and history.step >= config.learning_starts:
        return None
    shorter = min(config.learning_starts // 2, own_steps // 20)
    change = Change(f"start learning after {shorter:,} steps", {"learning_starts": shorter})
    evidence = (
        f"Learning starts after {config.learning_starts:,} steps. The run has taken "
        f"{history.steps_taken:,} of its {own_steps:,}."
    )
    return Symptom(
        "No update has been made. The agent is gathering experience with its first, random weights, so that "
        "its first batches will be varied.",
        [cite(evidence, "episode_return")],
        remedies.fork(history, history.first_step, change),
        is_serious=config.learning_starts > own_steps / 2,
    )


def _no_better(history: History) -> Symptom | None:
    scores, evaluated = history.curve("episode_return"), history.curve("eval_return")
    is_doing_well = history.has_improved or history.is_solved
    if history.run.parent or history.run.diverged or len(scores) < 2 * _SLUMP or is_doing_well:
        return None
    if len(evaluated) > _SLUMP and evaluated.level > evaluated.high[0]:
        return None
    evidence = (
        f"Its first episodes scored {figure(history.early_scores.mean())} on average, and its latest "
        f"{figure(scores.recent.mean())}."
    )
    return Symptom(
        "Updates are being made, but the agent plays no better than it did at first. That is usual early on: "
        "values have to spread back from each reward before any action changes.",
        [cite(evidence, "episode_return")],
        _keep_going(history),
        is_serious=history.progress >= 1,
        is_last_resort=True,
    )


@detector("unsolved", "Far below the solved score", metric="episode_return")
def unsolved(history: History) -> Symptom | None:
    if not history.is_far_below:
        return None
    assert history.score is not None and history.solved_score is not None
    is_finished = history.progress >= 1
    evidence = f"It scores {figure(history.score)}, and {figure(history.solved_score)} counts as solved."
    return Symptom(
        "The agent has not learned the task, and none of the usual causes shows. It may need more steps."
        if is_finished
        else "The agent has not learned the task yet. That is usual while it is still training.",
        [cite(evidence, history.score_metric)],
        _keep_going(history),
        is_serious=is_finished,
        is_last_resort=True,
    )


def _keep_going(history: History) -> Remedy:
    """Put right any setting that is far from the usual, or else give the run more time."""
    changes = remedies.missing_stabilisers(history)
    if history.config.gamma < _SHORT_SIGHTED:
        changes.append(Change("look further ahead, with γ = 0.99", {"gamma": 0.99}))
    if history.config.optimizer.lr < (usual := remedies.usual_rate(history)) / _FAR_TOO_SLOW:
        changes.append(remedies.rate(history.config.optimizer.lr, usual))
    if changes:
        return remedies.fork(history, history.first_step, *changes)
    return remedies.fork(history, history.step, remedies.longer(history, 3))
