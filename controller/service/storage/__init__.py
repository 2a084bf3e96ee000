"""A controller's own copy of the state: its folder, its replay, and its restoring."""
