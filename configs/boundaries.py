"""The boundaries preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/boundaries.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import boundaries


def get_config() -> ConfigDict:
    return boundaries.get_config()
