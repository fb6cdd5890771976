"""The deeplab_box preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/deeplab_box.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import deeplab_box


def get_config() -> ConfigDict:
    return deeplab_box.get_config()
