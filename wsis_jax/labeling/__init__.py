"""The table of labellers, and running one over a dataset."""
