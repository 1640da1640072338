"""What each agent host sends, and how it is answered."""
