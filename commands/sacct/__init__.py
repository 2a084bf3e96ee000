"""sacct: the jobs and steps that have been, and those that are."""
