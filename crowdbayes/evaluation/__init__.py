"""Metrics, replay, comparisons and the experiments of the two papers."""
