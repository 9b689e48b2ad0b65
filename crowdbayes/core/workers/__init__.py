"""Who works on which task, and the checks on their votes."""
