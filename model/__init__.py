"""Jobs, nodes, reservations and the rules among them. No I/O and no clock."""
