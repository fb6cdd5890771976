"""The release. It stands here and not in the metadata, so that a checkout runs without being installed."""

VERSION = "0.1.0"
