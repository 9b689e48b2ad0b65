"""The search for the posterior mode."""
