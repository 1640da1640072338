"""What a hook call does. It runs on every step of an agent, so it imports little and late."""
