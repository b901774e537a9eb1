"""`quick` on Atari with sticky actions, given a share of T: the time that SB3 takes for 90,000 steps of Pong.

Schedules need a run's length in advance, so a short trial says how many steps fit.
"""

from collections.abc import Iterator
from functools import partial

from benchmarks.contenders import CORES, resolved, serving
from benchmarks.learning import final_score
from benchmarks.racing import PONG, Row, Wanted, peer_speed, score_row
from benchmarks.throughput import qscope_speed
from qscope.learning.planning import plan
from tests.support.server import Json, Server

GAMES = ("Pong", "Breakout", "Boxing", "Qbert", "Seaquest", "MsPacman")
HELD_OUT = ("Asteroids", "Atlantis", "KungFuMaster")  # drawn at random, and never tuned on
_STEPS_OF_T = 90_000
_RAINBOW_STEPS = 1_250_000  # 5M frames


def _seconds_of_t(server: Server) -> float:
    config = resolved(server, PONG | {"device": "cpu"})
    return _STEPS_OF_T / max(peer_speed("sb3", config, threads) for threads in {1, min(CORES, 8)})


def _request_lasting(server: Server, game: str, seconds: float) -> Json:
    request = {"env": f"ALE/{game}-v5", "device": "cpu"}
    trial = {"total_steps": 15_000, "learning_starts": 500, "exploration": {"steps": 100}}
    return request | {"total_steps": int(qscope_speed(server, request | trial) * seconds)}


def pong_to_human(wanted: Wanted) -> Iterator[Row]:
    with serving() as server:
        t = _seconds_of_t(server)
        request = _request_lasting(server, "Pong", 0.6 * t)
        results = (final_score(server, request | {"seed": seed}) for seed in range(4))
        yield score_row(request["env"], results, 15, f"0.6 T is {0.6 * t:.0f} s")


def _beside_rainbow(games: tuple[str, ...], wanted: Wanted) -> Iterator[Row]:
    with serving() as server:
        t = _seconds_of_t(server)
        for game in filter(wanted, games):
            request = _request_lasting(server, game, t)
            curve = plan(request).environment.reference.curves["Rainbow (Dopamine)"]
            theirs = curve.scores[curve.steps.index(_RAINBOW_STEPS)]
            score, seconds = final_score(server, request)
            yield Row(
                f"{request['env']} `quick`",
                f"{score:.4g} after {request['total_steps']:,} steps, in {seconds / t:.2f} T",
                f"Rainbow {theirs:.4g} at 5M frames",
                "level or ahead" if score >= theirs else "behind",
            )


six_games = partial(_beside_rainbow, GAMES)
held_out = partial(_beside_rainbow, HELD_OUT)
