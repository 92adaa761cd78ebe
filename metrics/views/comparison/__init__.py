"""Tables, charts and wording for models side by side."""
