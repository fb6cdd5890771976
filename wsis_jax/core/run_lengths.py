"""The loops of rle.py. Runs go down the image's columns, and start with background."""

import numpy as np
from numba import njit


# This and `survey` keep the GIL: they take a microsecond, and handing it over takes far longer.
@njit(cache=True)
def unpack(text: np.ndarray) -> np.ndarray:
    """Run lengths from the compressed string, or none if it is malformed. pycocotools only gives a whole image.

    A number is five bits a character, low bits first; bit 5 says that more follow, and bit 4 of the last is the
    sign. From the fourth on, each is stored as its difference from the run two before it.
    """
    runs, count, value, shift = np.empty(len(text), np.int64), 0, 0, 0
    for character in text:
        code = character - 48
        if not 0 <= code < 64 or shift > 40:
            return runs[:0]
        value, shift = value | (code & 31) << shift, shift + 5
        if code < 32:
            runs[count] = value - (code >> 4 << shift) + (runs[count - 2] if count > 2 else 0)
            count, value, shift = count + 1, 0, 0
    return runs[: 0 if shift else count]


@njit(cache=True)
def survey(runs: np.ndarray, height: int, width: int) -> tuple[int, int, int, int, int]:
    """The foreground's window and its area, which is -1 if the runs do not fill the image."""
    left, right, top, bottom, start, area = width, 0, height, 0, 0, 0
    for number, run in enumerate(runs):
        if not 0 <= run <= height * width - start:
            return 0, 0, 0, 0, -1
        if number % 2 and run:
            x, y = divmod(start, height)
            if y + run <= height:
                right, top, bottom = x + 1, min(top, y), max(bottom, y + run)
            else:
                right, top, bottom = (start + run - 1) // height + 1, 0, height
            left, area = min(left, x), area + run
        start += run
    if start != height * width:
        return 0, 0, 0, 0, -1
    return (left, top, right, bottom, area) if area else (0, 0, 0, 0, 0)


@njit(nogil=True, cache=True)
def paint(runs: np.ndarray, height: int, left: int, top: int, right: int, bottom: int) -> np.ndarray:
    """The pixels in the window that `survey` gave."""
    # Only the edges are set, and each row then takes on the one above it, which is a vector operation.
    pixels, start = np.zeros((bottom - top + 1, right - left), np.uint8), 0
    for number, run in enumerate(runs):
        if number % 2 and run:
            for x in range(start // height, (start + run - 1) // height + 1):
                pixels[max(start - x * height, 0) - top, x - left] ^= 1
                pixels[min(start + run - x * height, height) - top, x - left] ^= 1
        start += run
    for y in range(1, bottom - top):
        row, above = pixels[y], pixels[y - 1]
        for x in range(len(row)):
            row[x] ^= above[x]
    return pixels[:-1]


@njit(nogil=True, cache=True)
def measure(pixels: np.ndarray, x0: int, y0: int, height: int, width: int) -> np.ndarray:
    """The run lengths of the ones of a crop."""
    rows, columns = pixels.shape
    changed, counts = np.zeros((rows + 1, columns), np.uint8), np.zeros(columns, np.int32)
    for y in range(rows + 1):
        line = changed[y]
        for source in range(max(y - 1, 0), min(y + 1, rows)):
            row = pixels[source]
            for x in range(columns):
                line[x] ^= row[x] == 1
        for x in range(columns):
            counts[x] += line[x]
    runs, count, last = np.empty(counts.sum() + 1, np.int64), 0, 0
    for x in range(columns):
        y = 0
        for _ in range(counts[x]):
            while not changed[y, x]:
                y += 1
            edge, y = (x0 + x) * height + y0 + y, y + 1
            if count and edge == last:  # a run leaves the foot of one column, and enters the head of the next
                count, last = count - 1, last - runs[count - 1]
            else:
                runs[count], count, last = edge - last, count + 1, edge
    runs[count] = height * width - last
    return runs[: count + (last < height * width)]
