"""What the machine offers JAX: its number format, and a cache for compiled code."""

import functools
import shutil
import subprocess

import jax
import jax.numpy as jnp
import numpy as np

from wsis_jax.core.cache import cache_dir
from wsis_jax.core.errors import InputError
from wsis_jax.core.progress import log

PRECISIONS = ("auto", "float32", "bfloat16")


def matmul_dtype(precision: str = "auto") -> jnp.dtype:
    """The type that matmuls read. "auto" is bfloat16 on accelerators and on CPUs that have instructions for it."""
    if precision not in PRECISIONS:
        raise InputError(f"the precision {precision!r} is not one of {', '.join(PRECISIONS)}")
    if precision == "auto":
        native = np._core._multiarray_umath.__cpu_features__.get("AVX512BF16")  # type: ignore[attr-defined]
        precision = "bfloat16" if native or jax.default_backend() != "cpu" else "float32"
    return jnp.dtype(precision)


@functools.cache
def start_jax() -> None:
    """Keep compiled code between processes, and say if an NVIDIA card is going unused. Call it before compiling."""
    if not jax.config.jax_compilation_cache_dir:  # type: ignore[attr-defined]
        jax.config.update("jax_compilation_cache_dir", str(cache_dir("compiled")))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
    if jax.default_backend() == "cpu" and _has_nvidia_card():
        log.warning('JAX cannot see the NVIDIA card, so this runs on the CPU. To use it: pip install "jax[cuda12]"')


def _has_nvidia_card() -> bool:
    tool = shutil.which("nvidia-smi")
    return tool is not None and b"GPU" in subprocess.run([tool, "-L"], capture_output=True, check=False).stdout
