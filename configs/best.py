"""The best preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/best.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import best


def get_config() -> ConfigDict:
    return best.get_config()
