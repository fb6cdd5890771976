"""Weak-MNC on MCG's masks, as in the thesis, for an accelerator.

    wsis train --config weak_mcg

On a CPU, use --config weak_grabcut_cpu --method mcg.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import weak_grabcut


def get_config() -> ConfigDict:
    config = weak_grabcut.get_config()
    config.data.method, config.cpu_preset = "mcg", "weak_grabcut_cpu --method mcg"
    return config
