"""Read the agents' journals, and mine, replay, propose and suggest habits from them."""
