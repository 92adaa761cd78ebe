"""Whether the loaded rows influenced a threshold, and its test on other rows."""
