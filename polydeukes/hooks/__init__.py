"""Handle a host's events. This runs on every step of an agent, so it imports little and late."""
