"""Semi-supervised: weak_grabcut_cpu on the masks that the dataset has, and on GrabCut's for its other boxes.

wsis train --config semi_grabcut_cpu --data DATA
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import weak_grabcut_cpu


def get_config() -> ConfigDict:
    config = weak_grabcut_cpu.get_config()
    config.data.keep_masks = True
    return config
