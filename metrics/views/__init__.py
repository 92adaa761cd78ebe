"""Wording, charts and markup that the app, the command line and the report share."""
