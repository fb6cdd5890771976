"""The deepmask preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/deepmask.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import deepmask


def get_config() -> ConfigDict:
    return deepmask.get_config()
