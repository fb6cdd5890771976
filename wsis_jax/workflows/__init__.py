"""Labelling, training and evaluation in sequence."""
