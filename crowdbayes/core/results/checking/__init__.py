"""A fitted program run again at its posterior's draws: likelihoods, predictions and replicated votes."""
