"""One learner of a key's cells, its workers and its rates, from responses about many items."""
