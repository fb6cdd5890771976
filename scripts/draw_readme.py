"""Draw the README's picture from coffee.png of scikit-image's sample data.

python scripts/draw_readme.py coffee.png
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from wsis_jax import label_image, read_image
from wsis_jax.core.instances import Instances
from wsis_jax.core.masks import Mask
from wsis_jax.evaluation.overlay import draw_overlay

BOXES = {
    "cup": (171, 17, 410, 308),
    "coffee": (204, 95, 371, 194),
    "saucer": (76, 66, 481, 390),
    "spoon": (325, 66, 426, 326),
}

if __name__ == "__main__":
    photo, boxes = read_image(sys.argv[1]), Instances.from_boxes(list(BOXES.values()), range(len(BOXES)))
    masks = replace(boxes, masks=tuple(map(Mask.tight, label_image(photo, boxes.xyxy).mask)))
    before, after = (draw_overlay(photo, objects, list(BOXES)) for objects in (boxes, masks))
    picture = np.hstack([before, np.full((len(photo), 10, 3), 255, np.uint8), after])
    Image.fromarray(picture).save(Path(__file__).parents[1] / "docs/images/label.jpg", quality=85)
