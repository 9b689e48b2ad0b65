"""How right the answers are, and how many votes they take."""
