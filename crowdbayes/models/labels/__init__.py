"""Task models for categorical labels."""
