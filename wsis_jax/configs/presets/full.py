"""Full-MNC: the thesis's network on the dataset's true masks. It is not box-only; it is the upper bound.

wsis train --config full
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import weak_grabcut


def get_config() -> ConfigDict:
    config = weak_grabcut.get_config()
    config.data.method = "given"
    return config
