"""The SQLite file that holds records of every kind."""
