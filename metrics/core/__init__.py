"""Statistics on arrays. This layer depends only on NumPy and SciPy."""
