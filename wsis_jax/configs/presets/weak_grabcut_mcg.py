"""Weak-MNC on the intersection of GrabCut's and MCG's masks, as in the thesis, for an accelerator.

    wsis train --config weak_grabcut_mcg

On a CPU, use --config weak_grabcut_cpu --method grabcut-mcg.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import weak_grabcut


def get_config() -> ConfigDict:
    config = weak_grabcut.get_config()
    config.data.method, config.cpu_preset = "grabcut-mcg", "weak_grabcut_cpu --method grabcut-mcg"
    return config
