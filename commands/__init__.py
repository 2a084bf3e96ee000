"""The commands. Each reads as its options, a call, and a layout."""
