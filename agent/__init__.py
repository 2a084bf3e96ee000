"""The agent: starts, signals and reaps the jobs of a node, and reports its health."""
