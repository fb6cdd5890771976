"""The values that pass between all stages, and the plumbing that they share."""
