"""Sentences, tables and cards for several outcomes."""
