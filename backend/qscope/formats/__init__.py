"""Files that come in or go out: archives, agents, Stable-Baselines3 models, TensorBoard events and videos."""
