"""What a campaign has learned from its record."""
