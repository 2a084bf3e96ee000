"""The resident process, which runs a user's commands with everything already loaded."""
