import numpy as np

from wsis_jax.ops.affinity import colour_field, inside_share, similarity


def test_background_inside_a_box_is_told_by_its_likeness_to_the_outside():
    thing, box = np.zeros((2, 1, 8, 8), np.float32)
    thing[:, 2:6, 2:4], box[:, 2:6, 2:6] = 1, 1
    share = inside_share(similarity(np.stack([thing, 1 - thing], axis=-1), "float32"), box)
    assert np.array_equal(share > 0.5, thing == 1)


def test_an_outline_moves_to_the_colour_edge():
    columns = np.broadcast_to(np.arange(16.0), (1, 16, 16))
    colours = np.repeat(100.0 * (columns >= 8)[..., None], 3, axis=-1)
    logits = colour_field((columns - 5.5) / 2, colours, (1, 2, 4), weight=8.0, sigma=6.0, steps=5)
    assert np.array_equal(logits > 0, columns >= 8)
