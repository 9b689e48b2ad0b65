"""What is believed about one item, and how a response changes it."""
