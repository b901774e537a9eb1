"""What runs in a child process: the trainer, and the player that answers everything else."""
