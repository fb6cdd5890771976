"""The published network, compiled for one input size, with NumPy on both sides."""

from collections.abc import Iterator

import jax
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Float, UInt8

from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Boxes
from wsis_jax.models.compiled import Compiled
from wsis_jax.models.pretrained import Pretrained
from wsis_jax.models.sam.decoder import Decoder
from wsis_jax.models.sam.encoder import Encoder

Candidates = tuple[Float[np.ndarray, "masks size/4 size/4"], Float[np.ndarray, " masks"]]


class Sam:
    """Boxes are decoded one at a time, so two compiled programs serve every image and any number of boxes."""

    def __init__(self, weights: Pretrained, size: int, dtype: DTypeLike) -> None:
        config, tensors = weights.config(), weights.tensors()
        try:
            encoder = Encoder(tensors, config["vision_config"]["backbone_config"], size, dtype)
            decoder = Decoder(tensors, config["mask_decoder_config"], size, dtype)
        except KeyError as error:
            raise InputError(f"{weights.source}: its config.json has no {error}, so this is not SAM 2") from None
        self._encode, self._decode = Compiled(encoder), Compiled(decoder)

    def __call__(self, image: UInt8[np.ndarray, "size size 3"], boxes: Boxes) -> Iterator[Candidates]:
        """Each box's candidate masks as logits, with their predicted IoUs. The first is SAM's single answer."""
        features = self._encode(image)
        for box in boxes.astype(np.float32):
            yield jax.device_get(self._decode(features, box))
