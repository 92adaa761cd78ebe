"""Times the product through Python, the command line and the browser, beside its peers."""
