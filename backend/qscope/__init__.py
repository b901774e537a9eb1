"""Train a DQN agent and watch it learn."""
