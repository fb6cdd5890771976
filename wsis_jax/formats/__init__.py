"""Annotation formats, each reader beside its writer."""
