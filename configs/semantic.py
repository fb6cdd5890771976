"""The semantic preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/semantic.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import semantic


def get_config() -> ConfigDict:
    return semantic.get_config()
