"""Words, tables and charts for choosing a threshold."""
