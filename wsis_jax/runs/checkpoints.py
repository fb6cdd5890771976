"""A run's Orbax checkpoints. Each item is a flat map of arrays by their paths, which outlives library classes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np

from wsis_jax.core.cache import content_key, file_key
from wsis_jax.core.errors import InputError, WsisError
from wsis_jax.core.files import files_below

Tree = TypeVar("Tree")


class Checkpoints:
    """The items are "weights", "optimizer" and, where there is a moving average, "teacher"."""

    def __init__(self, run_folder: Path, keep: int | None = None) -> None:
        """Only with `keep`, the number of checkpoints to retain, is anything in the folder changed."""
        self.folder, self._keep = run_folder.absolute() / "checkpoints", keep

    def steps(self) -> list[int]:
        # Orbax writes under a name with a suffix, and renames the folder when it is whole.
        return sorted(int(path.name) for path in self.folder.glob("*") if path.name.isdecimal())

    def choose(self, step: int | None = None) -> int:
        """The given step if it was saved, or else the last."""
        steps = self.steps()
        if not steps or step not in (None, *steps):
            held = f"its checkpoints are at steps {', '.join(map(str, steps))}" if steps else "it has no checkpoint yet"
            raise InputError(f"{self.folder.parent}: {held}" + ("" if step is None else f", not at {step}"))
        return steps[-1] if step is None else step

    def key(self) -> str:
        """A content key of the last checkpoint."""
        return content_key(sorted(map(file_key, files_below(self.folder / str(self.choose())))))

    def save(self, step: int, items: Mapping[str, Any]) -> None:
        import orbax.checkpoint as ocp  # slow to load, and the shipped labeller needs none of it

        options = ocp.CheckpointManagerOptions(
            max_to_keep=self._keep,
            enable_async_checkpointing=False,
            cleanup_tmp_directories=True,
            create=False,
            multiprocessing_options=_alone(),
        )
        saves = {name: ocp.args.PyTreeSave(by_path(tree)) for name, tree in items.items() if jax.tree.leaves(tree)}
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with ocp.CheckpointManager(self.folder, options=options) as manager:
                manager.save(step, args=ocp.args.Composite(**saves))
        except ValueError as error:  # how TensorStore reports a full disk
            raise WsisError(f"{self.folder}: the checkpoint cannot be written ({str(error)[:300]})") from None

    def restore(self, step: int, name: str, like: Tree) -> Tree:
        """An item in NumPy, with the structure and shapes of `like`."""
        import orbax.checkpoint as ocp

        if not jax.tree.leaves(like):
            return like
        path, wanted = self.folder / str(step) / name, by_path(like)
        as_numpy = {key: ocp.RestoreArgs(restore_type=np.ndarray) for key in wanted}
        try:
            handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=_alone())
            stored = ocp.Checkpointer(handler, multiprocessing_options=_alone()).restore(
                path, ocp.args.PyTreeRestore(restore_args=as_numpy)
            )
        except Exception as error:  # Orbax passes on whatever its storage layer raises
            raise InputError(f"{path}: the checkpoint cannot be read ({str(error)[:300]})") from None
        if misfits := [key for key in wanted if key not in stored or stored[key].shape != wanted[key].shape]:
            raise InputError(f"{path}: the checkpoint does not fit the run's config, first at {misfits[0]}")
        return jax.tree.unflatten(jax.tree.structure(like), [stored[key] for key in wanted])


def _alone() -> Any:
    """Every host holds all the weights, so one reads or writes them without waiting for the others."""
    import orbax.checkpoint as ocp

    return ocp.options.MultiprocessingOptions(primary_host=jax.process_index(), active_processes={jax.process_index()})


def by_path(tree: Any) -> dict[str, Any]:
    """A tree's leaves by names such as "head.rpn.conv.kernel"."""
    return {weight_name(path): leaf for path, leaf in jax.tree.leaves_with_path(tree)}


def weight_name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".").removesuffix(".value")
