"""Everything that is kept, in SQL. Functions here take a session and run on the database's threads."""
