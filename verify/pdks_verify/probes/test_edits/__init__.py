"""The parts of the `base-tests` probe, which finds out what a change did to the project's tests."""
