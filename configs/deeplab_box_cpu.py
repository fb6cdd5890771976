"""The deeplab_box_cpu preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/deeplab_box_cpu.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import deeplab_box_cpu


def get_config() -> ConfigDict:
    return deeplab_box_cpu.get_config()
