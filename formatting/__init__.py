"""The one format engine, and a table of fields for each kind of record."""
