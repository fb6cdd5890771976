"""Fixed-shape JAX operations that the networks share."""
