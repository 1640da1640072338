"""The parts of this machine that a project's commands need."""
