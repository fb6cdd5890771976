"""One module per preset, each with a `get_config()`."""
