"""What a fit tells its user, under the user's own ids. Each kind of vote has a module of its name."""
