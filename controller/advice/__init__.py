"""Answers to "what would happen if". They run the real rules and the real scheduler on a copy."""
