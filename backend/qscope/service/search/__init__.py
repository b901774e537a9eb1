"""Running a search. All that it knows is in its experiment's row and its trials' rows."""
