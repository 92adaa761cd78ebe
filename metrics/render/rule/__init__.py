"""The decision rule as JSON, SQL and Python, with synthetic test cases."""
