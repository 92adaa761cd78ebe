"""Column inference: a name is a hint, the values are the evidence, and ambiguity is a question."""
