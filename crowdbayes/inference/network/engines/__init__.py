"""One engine a file. `infer` and `compare_inference` find every `Engine` subclass defined here."""
