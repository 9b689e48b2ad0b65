"""Task models for pairwise similarity votes."""
