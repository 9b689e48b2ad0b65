"""Task models for pairwise preferences."""
