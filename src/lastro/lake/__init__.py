"""Delta tables, the publications that name them, and the engine that computes them."""
