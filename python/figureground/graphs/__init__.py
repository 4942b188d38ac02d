"""Angular Embedding of any graph."""
