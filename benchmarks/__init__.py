"""Measurements of crowdbayes. `python -m benchmarks` lists them."""
