"""Pure functions from cases, rulings and dismissals to findings."""
