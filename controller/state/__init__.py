"""The cluster's state, and the rules by which it changes: a module for each noun.

A rule is a function of a `Transaction`. It reads the state, the time and the caller from it, and
either raises a typed error or puts new records. It does no I/O.
"""
