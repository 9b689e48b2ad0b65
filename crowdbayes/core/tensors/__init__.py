"""Votes as tensors, and the operations on them that programs share."""
