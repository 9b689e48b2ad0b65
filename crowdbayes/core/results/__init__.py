"""What a fit tells its user, under the user's own ids."""
