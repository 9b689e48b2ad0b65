"""Declarations: the noisy-OR network, Pyro task models, ability links and the composite."""
