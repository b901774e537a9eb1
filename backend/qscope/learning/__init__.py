"""DQN and its variants. `training.py` is the loop; everything else is a part that plugs into it."""
