"""A folder for each kind of vote, and the noisy-OR network."""
