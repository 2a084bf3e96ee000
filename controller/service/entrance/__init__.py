"""How a call gets in: the listeners, who may ask, and how much."""
