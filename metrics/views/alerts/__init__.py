"""Cards and charts of the Alerts page."""
