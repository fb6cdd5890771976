"""One compiled update: accumulation over passes, data parallelism over devices, and the moving average."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P
from jaxtyping import Array

from wsis_jax.core.errors import InputError
from wsis_jax.models.task import Example, Moment, Network, Task, Terms
from wsis_jax.training.optimizer import make_optimizer


class State(NamedTuple):
    """All that a checkpoint holds. Randomness and the place in the data follow from the step."""

    weights: nnx.State
    optimizer: optax.OptState
    teacher: nnx.State | None


class Outcome(NamedTuple):
    terms: Terms
    gradient_norm: Array


class Updater:
    def __init__(self, task: Task, network: Network, steps: int) -> None:
        self.task, self.steps, settings = task, steps, task.config.train
        self._graph = nnx.graphdef(network)
        self._first_weights, fixed = nnx.state(network, nnx.Param), nnx.state(network, nnx.Not(nnx.Param))
        self._optimizer = make_optimizer(task.config.optimizer, steps)
        devices = jax.devices()[: _largest_divisor(settings.batch_size, jax.device_count())]
        if jax.process_count() > 1 and len(devices) < jax.device_count():
            raise InputError(f"train.batch_size must be a multiple of the hosts' {jax.device_count()} devices")
        each = settings.batch_size // len(devices)
        # A network that needs passes at all fills a CPU's cores with one example, and its memory with a few.
        most = min(settings.pass_size, 1) if jax.default_backend() == "cpu" else settings.pass_size
        self.passes = each // _largest_divisor(each, most or each)
        self.mesh = Mesh(np.array(devices), ("data",), axis_types=(AxisType.Auto,))
        self._fixed = self.replicate(fixed)
        self.jitted = jax.jit(self._update, donate_argnums=0, out_shardings=NamedSharding(self.mesh, P()))

    def first_state(self) -> State:
        def start(weights: nnx.State) -> State:
            weights = jax.tree.map(jnp.copy, weights)
            teacher = jax.tree.map(jnp.copy, weights) if self.task.config.train.teacher_decay else None
            return State(weights, self._optimizer.init(weights), teacher)

        return jax.jit(start, out_shardings=NamedSharding(self.mesh, P()))(self._first_weights)

    def replicate(self, tree: Any) -> Any:
        return jax.device_put(tree, NamedSharding(self.mesh, P()))

    def arguments(self, batch: Example, step: int) -> tuple[Any, ...]:
        """What `jitted` takes after the state. `batch` is this process's share; a device takes a stretch of it."""
        passes = {
            name: array.reshape(-1, self.passes, *array.shape[1:]).swapaxes(0, 1) for name, array in batch.items()
        }
        sharded = jax.make_array_from_process_local_data(NamedSharding(self.mesh, P(None, "data")), passes)
        return self._fixed, sharded, np.int32(step)

    def __call__(self, state: State, batch: Example, step: int) -> tuple[State, Outcome]:
        """The state after one update. The given one is used up."""
        return self.jitted(state, *self.arguments(batch, step))

    def _update(self, state: State, fixed: nnx.State, passes: dict[str, Array], step: Array) -> tuple[State, Outcome]:
        def add_pass(total: nnx.State, batch: dict[str, Array]) -> tuple[nnx.State, Terms]:
            gradient, terms = jax.grad(self._loss, has_aux=True)(state.weights, state.teacher, fixed, batch, step)
            return optax.tree.add(total, gradient), terms

        total, terms = jax.lax.scan(add_pass, optax.tree.zeros_like(state.weights), passes, unroll=self.passes == 1)
        gradient = optax.tree.scale(1 / self.task.config.train.batch_size, total)
        changes, optimizer = self._optimizer.update(gradient, state.optimizer, state.weights)
        weights = optax.apply_updates(state.weights, changes)
        outcome = Outcome({name: values.T.ravel() for name, values in terms.items()}, optax.tree.norm(gradient))
        return State(weights, optimizer, self._average(state.teacher, weights, step)), outcome

    def _loss(
        self, weights: nnx.State, teacher: nnx.State | None, fixed: nnx.State, batch: dict[str, Array], step: Array
    ) -> tuple[Array, Terms]:
        network = nnx.merge(self._graph, weights, fixed)
        average = None if teacher is None else nnx.merge(self._graph, teacher, fixed).head
        moment = Moment(jax.random.wrap_key_data(batch["seed"], impl="threefry2x32"), step, average)
        terms = self.task.loss(network.head, network.features(batch["inputs"]), batch, moment)
        # A sum, so that an example's gradient, which a Task may clip, is the same in a batch of any size.
        return jnp.stack(list(terms.values())).sum(), terms

    def _average(self, teacher: nnx.State | None, weights: nnx.State, step: Array) -> nnx.State | None:
        if teacher is None:
            return None
        # It starts with a short memory, or the random first weights would linger.
        decay = jnp.minimum(self.task.config.train.teacher_decay, (1 + step) / (10 + step))
        return optax.incremental_update(weights, teacher, 1 - decay)


def _largest_divisor(number: int, at_most: int) -> int:
    return max(divisor for divisor in range(1, min(number, at_most) + 1) if number % divisor == 0)
