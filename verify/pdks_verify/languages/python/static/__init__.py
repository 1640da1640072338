"""The static checks of Python."""
