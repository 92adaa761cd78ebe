"""Models side by side, and paired differences on the units that both scored."""
