"""Small environments of our own, each made to show one effect within a few thousand steps."""

import gymnasium as gym

gym.register("qscope/Catch-v0", f"{__name__}.catch:Catch", max_episode_steps=90)
gym.register("qscope/NoisyMaze-v0", f"{__name__}.maze:NoisyMaze", max_episode_steps=50)
gym.register("qscope/Bridge-v0", f"{__name__}.bridge:Bridge")
gym.register("qscope/Gamble-v0", f"{__name__}.gamble:Gamble")
