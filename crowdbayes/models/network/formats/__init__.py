"""A network in other forms. A reader gives the `Fields` of one, and a writer takes a `Network`."""
