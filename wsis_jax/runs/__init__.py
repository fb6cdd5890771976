"""The run folder: config, format version, checkpoints, and rebuilding a model."""
