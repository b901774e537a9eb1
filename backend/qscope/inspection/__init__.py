"""Looking inside an agent. Everything here reads, or works on copies, so a run never notices."""
