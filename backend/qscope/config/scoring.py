"""Which seeds score a run. The ranges do not overlap, so no score is chosen and tested on one episode."""

from qscope.config.run import RunConfig

PERIODIC_SEED = 1_000_000
FINAL_SEED = 2_000_000
FIRST_TRAINING_SEED = 2**30


def final_episodes(config: RunConfig) -> int:
    return 10 if config.atari else 20
