"""The sentences, live panel and charts of sites and folds."""
