from qscope.protocol.workers.events import Heartbeat
from qscope.service.scheduling.workers import TICK_SECONDS, WorkerHealth
from qscope.service.settings import Settings

SETTINGS = Settings(heartbeat_timeout=5, stall_timeout=10)


def reason_after(heartbeats, ready=True):
    health = WorkerHealth()
    for heartbeat in heartbeats:
        health.tick(heartbeat)
    return health.reason_to_kill(ready, SETTINGS)


def ticks(seconds):
    return range(int(seconds / TICK_SECONDS))


def test_silence_is_a_hang_unless_the_worker_is_still_importing():
    silence = [None for _ in ticks(6)]
    assert "did not respond" in reason_after(silence)
    assert reason_after(silence, ready=False) is None
    assert reason_after([*silence[:8], Heartbeat(0), *silence[:8]]) is None


def test_a_stall_counts_only_for_as_long_as_the_server_has_seen_it():
    assert "no progress" in reason_after(Heartbeat(tick * TICK_SECONDS) for tick in ticks(12))
    assert reason_after([Heartbeat(0), Heartbeat(8 * 3600)]) is None  # a night with the lid closed
