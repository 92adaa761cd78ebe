"""Results by site, pooled over sites, and by cross-validation fold."""
