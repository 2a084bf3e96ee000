"""The documents of --json and --yaml, in the schema of Slurm's REST API: a module for each noun.

A key for a feature that Rowel lacks holds what Slurm prints when the feature is unused.
"""
