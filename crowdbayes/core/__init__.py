"""What every kind of vote shares: `Kind`, task models, composites and results."""
