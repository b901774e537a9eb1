"""The metrics of a run, and how to read each."""

import re

from pydantic import BaseModel

INFO_PREFIX = "info/"


class Metric(BaseModel):
    name: str
    title: str
    unit: str
    help: str


_ROWS = [
    (
        "episode_return",
        "Score per episode",
        "points",
        "The raw score of training episodes, exploration included.",
    ),
    ("eval_return", "Evaluation score", "points", "Each checkpoint's score on the same fixed seeds."),
    (
        "td_error",
        "TD error",
        "|δ|",
        "How far Q was from its target. It often grows while the agent improves.",
    ),
    ("loss", "Loss", "loss", "What each update minimises. Its target moves, so it need not fall."),
    ("q_value", "Q-value", "return", "Q of the sampled actions. It should level off at a reachable return."),
    (
        "predicted_q",
        "Predicted Q",
        "return",
        "Max Q in greedy play. Above the actual return, it overestimates.",
    ),
    (
        "actual_return",
        "Actual return",
        "return",
        "The discounted rewards that really followed, playing on past any time limit.",
    ),
    (
        "reward",
        "Reward per step",
        "reward",
        "As the learner sees it. Until it varies, there is little to learn.",
    ),
    ("episode_length", "Episode length", "steps", "How long training episodes last."),
    ("epsilon", "Exploration", "ε", "The chance of a random action."),
    ("temperature", "Temperature", "τ", "How evenly softmax exploration spreads its actions."),
    ("exploration_level", "Exploration", "level", "What your own way to explore is given by its schedule."),
    ("explored", "Exploratory actions", "share", "Those that the agent's noise chose, or that it held."),
    ("layer_noise", "Noise by layer", "|σ|", "The mean size of the noise on the weights, which is learned."),
    (
        "return_spread",
        "Spread of returns",
        "return",
        "The predicted deviation of a state's safest action and of its riskiest, averaged over the replay.",
    ),
    (
        "edge_mass",
        "Mass at the range's edges",
        "share",
        "The greedy action's probability on the first and last atom. A pile means too narrow a range.",
    ),
    ("learning_rate", "Learning rate", "rate", "The size of each step of the optimiser."),
    ("grad_norm", "Gradient norm", "‖g‖", "The gradient's length before clipping. Spikes mean surprise."),
    (
        "layer_grad_norm",
        "Gradient norm by layer",
        "‖g‖",
        "Early layers far below late ones: it is vanishing.",
    ),
    (
        "layer_sensitivity",
        "Sensitivity by layer",
        "‖s‖",
        "∂L/∂n, averaged over a batch. See whether it shrinks or grows on its way back to the input.",
    ),
    (
        "layer_weight_norm",
        "Weight norm by layer",
        "‖W‖",
        "Growth that never slows is an early sign of divergence.",
    ),
    (
        "dead_units",
        "Dead units by layer",
        "share",
        "Units whose output is the same for a whole sample of states.",
    ),
    (
        "top_action_share",
        "Favourite action",
        "share",
        "In how much of the replay one and the same action is greedy. At 1, the agent ignores what it sees.",
    ),
    (
        "distinct_states",
        "Distinct states",
        "states",
        "How many of 128 replayed states the network can tell apart. At 1, its input never changes.",
    ),
    ("beta", "Importance correction", "β", "How fully prioritised sampling's bias is undone; 1 is fully."),
    ("priority", "Priority", "p", "The mean new priority of sampled transitions."),
    ("steps_per_second", "Speed", "steps/s", "Agent steps a second, over all environments."),
]

METRICS = {name: Metric(name=name, title=title, unit=unit, help=text) for name, title, unit, text in _ROWS}


def check_metric_name(name: str) -> str:
    """Any short line of text that is safe as a cell of a spreadsheet and as the end of a URL."""
    if not (isinstance(name, str) and name.isprintable() and re.fullmatch(r"\w(.{0,198}\S)?", name)):
        raise ValueError("should be up to 200 characters on one line, beginning with a letter or digit")
    if {".", ".."} & set(name.split("/")):
        raise ValueError("may not have . or .. between slashes")
    return name


def is_built_in(name: str) -> bool:
    return name.partition(".")[0] in METRICS


def describe_metric(name: str) -> Metric:
    """One series of a family, such as `dead_units.dense1`, differs from the family only in its title."""
    family, _, member = name.partition(".")
    if name.startswith(INFO_PREFIX):
        about = "From the environment's info: its last value in each episode, and its mean over the steps."
        return Metric(name=name, title=f"{family}: {member or 'last'}", unit="", help=about)
    if family not in METRICS:
        return Metric(name=name, title=name, unit="", help="Reported by your own code.")
    title = METRICS[family].title
    if member:
        title = title.replace("by layer", f"of {member}") if "by layer" in title else f"{title}: {member}"
    return METRICS[family].model_copy(update={"name": name, "title": title})
