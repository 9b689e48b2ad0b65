"""Hamiltonian Monte Carlo with many chains, which share each run of the program."""
