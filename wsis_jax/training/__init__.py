"""Records, the input pipeline, the feature store and the loop."""
