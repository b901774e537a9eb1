"""From a user's own torch module and Gymnasium environment to a qscope config with equal weights."""
