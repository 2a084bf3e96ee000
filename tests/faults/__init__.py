"""Rounds of faults against real clusters. `make faults` runs them."""
