"""What has run and what has changed: SQL tables that are derived from the log."""
