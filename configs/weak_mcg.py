"""The weak_mcg preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/weak_mcg.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import weak_mcg


def get_config() -> ConfigDict:
    return weak_mcg.get_config()
