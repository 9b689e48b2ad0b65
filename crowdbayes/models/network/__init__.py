"""The two-layer noisy-OR network: candidates cause answers to questions."""
