"""Backbones, and one Task per network."""
