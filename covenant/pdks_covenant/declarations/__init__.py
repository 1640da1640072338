"""Validate what a config declares, and compile it to a policy. Hooks do not load this: it uses pydantic."""
