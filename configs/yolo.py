"""The yolo preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/yolo.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import yolo


def get_config() -> ConfigDict:
    return yolo.get_config()
