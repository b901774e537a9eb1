"""Published Atari scores, each with the protocol that it was got under.

With no sticky actions, from up to 30 no-op starts: random play and DQN are from Mnih et al. (2015), whose
games were cut off at five minutes. The human and the tuned Double DQN are as listed by Wang et al. (2016),
with games of up to thirty minutes.

With sticky actions: dopamine_curves.csv has the baselines of Dopamine (Castro et al. 2018), as the mean
training score of five seeds during the stated million of frames.
"""

import csv
from importlib.resources import files

from gymnasium.envs.registration import EnvSpec

from qscope.config.environment import AtariConfig
from qscope.config.run import RunConfig
from qscope.envs.atari import registered_stickiness
from qscope.protocol.rest.plan import PublishedCurve, ReferenceScores

_RANDOM_AND_HUMAN = {
    "alien": (227.8, 7127.7),
    "amidar": (5.8, 1719.5),
    "assault": (222.4, 742.0),
    "asterix": (210.0, 8503.3),
    "asteroids": (719.1, 47388.7),
    "atlantis": (12850.0, 29028.1),
    "bank_heist": (14.2, 753.1),
    "battle_zone": (2360.0, 37187.5),
    "beam_rider": (363.9, 16926.5),
    "berzerk": (123.7, 2630.4),
    "bowling": (23.1, 160.7),
    "boxing": (0.1, 12.1),
    "breakout": (1.7, 30.5),
    "centipede": (2090.9, 12017.0),
    "chopper_command": (811.0, 7387.8),
    "crazy_climber": (10780.5, 35829.4),
    "defender": (2874.5, 18688.9),
    "demon_attack": (152.1, 1971.0),
    "double_dunk": (-18.6, -16.4),
    "enduro": (0.0, 860.5),
    "fishing_derby": (-91.7, -38.7),
    "freeway": (0.0, 29.6),
    "frostbite": (65.2, 4334.7),
    "gopher": (257.6, 2412.5),
    "gravitar": (173.0, 3351.4),
    "hero": (1027.0, 30826.4),
    "ice_hockey": (-11.2, 0.9),
    "jamesbond": (29.0, 302.8),
    "kangaroo": (52.0, 3035.0),
    "krull": (1598.0, 2665.5),
    "kung_fu_master": (258.5, 22736.3),
    "montezuma_revenge": (0.0, 4753.3),
    "ms_pacman": (307.3, 6951.6),
    "name_this_game": (2292.3, 8049.0),
    "phoenix": (761.4, 7242.6),
    "pitfall": (-229.4, 6463.7),
    "pong": (-20.7, 14.6),
    "private_eye": (24.9, 69571.3),
    "qbert": (163.9, 13455.0),
    "riverraid": (1338.5, 17118.0),
    "road_runner": (11.5, 7845.0),
    "robotank": (2.2, 11.9),
    "seaquest": (68.4, 42054.7),
    "skiing": (-17098.1, -4336.9),
    "solaris": (1236.3, 12326.7),
    "space_invaders": (148.0, 1668.7),
    "star_gunner": (664.0, 10250.0),
    "surround": (-10.0, 6.5),
    "tennis": (-23.8, -8.3),
    "time_pilot": (3568.0, 5229.2),
    "tutankham": (11.4, 167.6),
    "up_n_down": (533.4, 11693.2),
    "venture": (0.0, 1187.5),
    "video_pinball": (16256.9, 17667.9),
    "wizard_of_wor": (563.5, 4756.5),
    "yars_revenge": (3092.9, 54576.9),
    "zaxxon": (32.5, 9173.3),
}

_AGENTS = ("DQN (2015)", "Double DQN (2016)")
_PUBLISHED = {
    "boxing": (71.8, 91.6),
    "breakout": (401.2, 418.5),
    "enduro": (301.8, 1211.8),
    "freeway": (30.3, 33.3),
    "montezuma_revenge": (0.0, 0.0),
    "pong": (18.9, 20.9),
    "seaquest": (5286.0, 16452.7),
    "space_invaders": (1976.0, 2525.5),
}
_DOPAMINE = list(csv.DictReader((files("qscope.envs") / "dopamine_curves.csv").read_text().splitlines()))
_STEPS_IN_A_MILLION_FRAMES = 250_000

# The settings that change what a player can score, besides stickiness.
_RULES = {"frame_skip", "max_frames", "full_action_space"}


def reference_scores(spec: EnvSpec, config: RunConfig | None) -> ReferenceScores | None:
    game = spec.kwargs["game"]
    if game not in _RANDOM_AND_HUMAN:
        return None
    random, human = _RANDOM_AND_HUMAN[game]
    curves = {
        f"{row['agent']} (Dopamine)": _curve(row) for row in _DOPAMINE if row["game"] == game.replace("_", "")
    }
    by_stickiness = {
        0.0: {"human": human, **dict(zip(_AGENTS, _PUBLISHED.get(game, ()), strict=False))},
        0.25: {name: curve.scores[-1] for name, curve in curves.items()},
    }
    sticky = config.atari.sticky_actions if config and config.atari else registered_stickiness(spec)
    published = by_stickiness.get(sticky, {}) if config is None or _has_usual_rules(config) else {}
    drawn = {name: curve for name, curve in curves.items() if config and name in published}
    return ReferenceScores(random=random, human=human, published=published, curves=drawn)


def _curve(row: dict[str, str]) -> PublishedCurve:
    scores = {int(column[:-1]): float(score) for column, score in row.items() if column.endswith("M")}
    steps = [millions * _STEPS_IN_A_MILLION_FRAMES for millions in scores]
    return PublishedCurve(steps=steps, scores=list(scores.values()))


def _has_usual_rules(config: RunConfig) -> bool:
    """A mode or difficulty other than 0 is another game."""
    rules, usual = ((section or AtariConfig()).model_dump(include=_RULES) for section in (config.atari, None))
    return rules == usual and not any(config.env_kwargs.values()) and not config.max_episode_steps
