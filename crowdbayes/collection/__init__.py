"""The ask and tell loop."""
