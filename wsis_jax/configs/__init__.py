"""The base configuration and the presets."""
