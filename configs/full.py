"""The full preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/full.py --data DATA
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import full


def get_config() -> ConfigDict:
    return full.get_config()
