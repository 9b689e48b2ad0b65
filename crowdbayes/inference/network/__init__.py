"""Exact, stochastic and variational inference on the noisy-OR network."""
