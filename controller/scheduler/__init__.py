"""The scheduler. It is pure: a snapshot and a time go in, and a plan comes out."""
