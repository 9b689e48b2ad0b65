"""One engine a file. `infer` and `compare_inference` find every `NetworkEngine` subclass defined here."""
