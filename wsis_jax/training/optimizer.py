"""`config.optimizer` as an optax transformation."""

from functools import partial
from typing import Any

import jax
import optax
from ml_collections import ConfigDict

from wsis_jax.core.errors import InputError
from wsis_jax.runs.checkpoints import weight_name


def learning_rate(config: ConfigDict, steps: int) -> optax.Schedule:
    """Piecewise decay (Schmidt 2017, eq. 4.25) or a cosine, under a linear warm-up."""
    if config.schedule == "piecewise":
        drops = {max(1, round(share * steps)): config.decay_factor for share in config.decay_at}
        decay = optax.piecewise_constant_schedule(config.learning_rate, drops)
    elif config.schedule == "cosine":
        decay = optax.cosine_decay_schedule(config.learning_rate, steps)
    else:
        raise InputError(f"optimizer.schedule is {config.schedule!r}, which is neither piecewise nor cosine")
    warmup = optax.linear_schedule(0.0, 1.0, config.warmup_steps + 1)
    return lambda step: decay(step) * warmup(step + 1)


def make_optimizer(config: ConfigDict, steps: int) -> optax.GradientTransformation:
    rate = learning_rate(config, steps)
    if config.name == "sgd":
        rule = optax.chain(optax.add_decayed_weights(config.weight_decay, _kernels), optax.sgd(rate, config.momentum))
    elif config.name == "adamw":
        rule = optax.adamw(rate, config.momentum, weight_decay=config.weight_decay, mask=_kernels)
    else:
        raise InputError(f"optimizer.name is {config.name!r}, which is neither sgd nor adamw")
    for start, factor in config.rate_factors:
        rule = optax.chain(rule, optax.masked(optax.scale(factor), partial(_named, start)))
    return optax.chain(optax.clip_by_global_norm(config.clip_norm), rule) if config.clip_norm else rule


def _named(start: str, weights: Any) -> Any:
    return jax.tree.map_with_path(lambda path, _: weight_name(path).startswith(start), weights)


def _kernels(weights: Any) -> Any:
    return jax.tree.map(lambda array: array.ndim > 1, weights)
