"""The rows of the benchmark. Each takes the scale, measures, and prints its figures."""
