"""The command line: its arguments, and results as text."""
