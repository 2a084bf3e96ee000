"""slurm.conf: its syntax, its settings, and its definitions of nodes and partitions."""
