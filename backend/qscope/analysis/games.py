"""Human-normalised scores over several Atari games."""

from collections import defaultdict
from collections.abc import Sequence

from qscope.analysis import seeds
from qscope.analysis.grouping import Settings, Variant, differing, identity, rivals, settings_of, unused
from qscope.config.paths import describe_settings
from qscope.protocol.rest.comparison import AcrossGames, Outcome, Pair

# These change what a score means, where the other `atari` settings only change how the agent learns.
_PROTOCOL = ("sticky_actions", "frame_skip", "noop_max", "max_frames", "full_action_space")


def protocol_of(variant: Variant) -> Settings:
    """Empty off Atari."""
    settings = settings_of(variant.runs[0])
    return {path: settings[path] for name in _PROTOCOL if (path := f"atari.{name}") in settings}


def _methods(variants: Sequence[Variant]) -> dict[str, list[Variant]]:
    """A game's id decides part of the protocol, so variants that differ only in it may still be unlike."""
    alike: defaultdict[str, defaultdict[str, list[Variant]]] = defaultdict(lambda: defaultdict(list))
    for variant in variants:
        alike[identity(variant.changes, but=["env"])][identity(protocol_of(variant))].append(variant)
    methods: dict[str, list[Variant]] = {}
    for by_protocol in alike.values():
        unlike = differing(protocol_of(group[0]) for group in by_protocol.values())
        for group in by_protocol.values():
            protocol = describe_settings({path: protocol_of(group[0])[path] for path in unlike})
            methods[unused(" · ".join(filter(None, [group[0].method, protocol])), methods)] = group
    return methods


def _normalised_scores(method: Sequence[Variant]) -> dict[str, seeds.Scores]:
    by_game: dict[str, seeds.Scores] = {}
    for variant in method:
        environment = variant.runs[0].environment
        assert environment.reference
        if scores := tuple(map(environment.reference.human_normalized, variant.scores.values())):
            by_game.setdefault(environment.title, scores)
    return by_game


def across_games(variants: Sequence[Variant]) -> AcrossGames | None:
    on_atari = [each for each in variants if each.runs[0].environment.reference and not each.origin]
    methods = {name: _normalised_scores(method) for name, method in _methods(on_atari).items()}
    # Methods can be compared only on the same games.
    games = [game for game in next(iter(methods.values()), {}) if all(game in m for m in methods.values())]
    if len(games) < 2:
        return None
    shared = {name: [by_game[game] for game in games] for name, by_game in methods.items()}
    pairs = []
    for ours, theirs in rivals(list(shared)):
        wins = seeds.probability_of_improvement(shared[ours], shared[theirs])
        outcome: Outcome = seeds.direction(wins, even=0.5) if wins.interval else "too_few"
        pairs.append(Pair(variant=ours, against=theirs, probability=wins, difference=None, outcome=outcome))
    return AcrossGames(
        games=games,
        methods={name: seeds.aggregate(scores) for name, scores in shared.items()},
        order=list(shared),
        pairs=pairs,
    )
