"""Figures over several outcomes of the same rows: averages, workload and the class matrix."""
