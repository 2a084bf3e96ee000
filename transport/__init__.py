"""How calls reach a daemon, and how it knows who makes them: on a host, and between hosts."""
