"""The static checks: faults that a change brings in and that need no test to show."""
