"""The demo preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/demo.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import demo


def get_config() -> ConfigDict:
    return demo.get_config()
