"""The labeler preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/labeler.py --data DATA
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import labeler


def get_config() -> ConfigDict:
    return labeler.get_config()
