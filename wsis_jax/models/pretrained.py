"""Published weights, by their Hugging Face name or from a folder."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from wsis_jax.core.cache import file_key
from wsis_jax.core.errors import InputError
from wsis_jax.core.files import atomic_path


class Tensors(dict[str, np.ndarray]):
    """Arrays by their PyTorch names. Asking for one that the file lacks is the user's error, not a crash."""

    path: Path

    def __missing__(self, name: str) -> np.ndarray:
        raise InputError(f"{self.path}: there is no tensor {name}, so these are the weights of another network")


@dataclass(frozen=True)
class Pretrained:
    """A model's `config.json` and `model.safetensors`."""

    source: str  # a name such as facebook/dinov2-small, or a folder

    def config(self) -> dict[str, Any]:
        path = self._file("config.json")
        try:
            return json.loads(path.read_bytes())
        except ValueError as error:
            raise self._unavailable(f"{path}: {error}") from None

    def tensors(self) -> Tensors:
        path = self._file("model.safetensors")
        try:
            tensors = Tensors(safetensors.numpy.load_file(path))
        except safetensors.SafetensorError as error:
            raise self._unavailable(f"{path}: {error}") from None
        tensors.path = path
        return tensors

    def key(self) -> str:
        """A content key of the weights, the same by name as from a folder."""
        return file_key(self._file("model.safetensors"))

    def copy_to(self, folder: Path) -> None:
        """Make `folder` another source of the same weights."""
        for name in ("config.json", "model.safetensors"):
            with atomic_path(folder / name, alone=True) as draft:
                shutil.copyfile(self._file(name), draft)

    def _file(self, name: str) -> Path:
        folder = Path(self.source).expanduser()
        if folder.is_dir():
            if not (folder / name).is_file():
                raise self._unavailable(f"the folder has no {name}")
            return folder / name
        import huggingface_hub

        try:
            # A file that is already here is used as it is: no network, and no change of weights under a trained head.
            cached = huggingface_hub.try_to_load_from_cache(self.source, name)
            return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(self.source, name))
        except Exception as error:  # the hub's client raises those of its HTTP library too
            raise self._unavailable(f"it is no folder, and the download failed with {type(error).__name__}") from None

    def _unavailable(self, cause: str) -> InputError:
        return InputError(
            f"{self.source}: the pretrained weights cannot be loaded ({cause}). Offline, copy the model's config.json "
            "and model.safetensors from huggingface.co into a folder, and give that folder in place of the name"
        )
