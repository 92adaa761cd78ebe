"""Lazy tables of DuckDB, Polars and Spark, reduced to counts inside their engine."""
