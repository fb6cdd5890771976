"""The loops of rle.py. Runs go down the image's columns, and start with background."""

import numpy as np
from numba import njit


# This, `pack` and `survey` keep the GIL: they take a microsecond, and handing it over takes far longer.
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
def pack(runs: np.ndarray) -> np.ndarray:
    """The inverse of `unpack`. pycocotools takes the runs one by one as Python's numbers."""
    text, length = np.empty(13 * len(runs), np.uint8), 0
    for number, run in enumerate(runs):
        value, more = run - (runs[number - 2] if number > 2 else 0), True
        while more:
            more = not -16 <= value < 16
            text[length], length, value = 48 + (value & 31) + 32 * more, length + 1, value >> 5
    return text[:length]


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
    edges, count = np.empty(counts.sum(), np.int64), 0
    for x in range(columns):
        y = 0
        for _ in range(counts[x]):
            while not changed[y, x]:
                y += 1
            edges[count], count, y = (x0 + x) * height + y0 + y, count + 1, y + 1
    return _between(edges, height * width)


@njit(nogil=True, cache=True)
def trace(grids: np.ndarray, frames: np.ndarray, level: float, height: int, width: int) -> list[np.ndarray]:
    """The runs of the pixels in each frame where its grid, read bilinearly, is at `level` or above.

    Down a column the values are linear between two cells, so each edge is solved for, and no pixel is visited.
    """
    rows, columns = grids.shape[1:]
    result, edges, line = [], np.empty(width * (rows + 1), np.int64), np.empty(rows, np.float32)
    for number in range(len(grids)):
        grid, (x0, y0, x1, y1), count = grids[number].T - np.float32(level), frames[number], 0
        grid, top, bottom = np.ascontiguousarray(grid), _pixel(y0, 0, height), _pixel(y1, 0, height)
        for x in range(_pixel(x0, 0, width), _pixel(x1, 0, width)):
            place = (x + 0.5 - x0) * columns / (x1 - x0) - 0.5
            left, right = grid[_pixel(place - 0.5, 0, columns - 1)], grid[_pixel(place + 0.5, 0, columns - 1)]
            share = np.float32(place % 1)
            for y in range(rows):
                line[y] = left[y] + share * (right[y] - left[y])
            if line[0] >= 0:
                edges[count], count = x * height + top, count + 1
            for y in range(1, rows):
                if (line[y] >= 0) != (line[y - 1] >= 0):
                    crossing = y0 + (y - 0.5 + line[y - 1] / (line[y - 1] - line[y])) * (y1 - y0) / rows
                    edges[count], count = x * height + _pixel(crossing, top, bottom), count + 1
            if line[-1] >= 0:
                edges[count], count = x * height + bottom, count + 1
        result.append(_between(edges[:count], height * width))
    return result


@njit(cache=True)
def _pixel(edge: float, low: int, high: int) -> int:
    """The first pixel whose centre is past an edge."""
    return high if edge > high else int(edge + 0.5) if edge > low else low  # which also holds a NaN within them


@njit(cache=True)
def _between(edges: np.ndarray, total: int) -> np.ndarray:
    """Runs from the ascending places where the value changes."""
    runs, count, last = np.empty(len(edges) + 1, np.int64), 0, 0
    for edge in edges:
        if count and edge == last:  # as where a run leaves the foot of one column, and enters the head of the next
            count, last = count - 1, last - runs[count - 1]
        else:
            runs[count], count, last = edge - last, count + 1, edge
    runs[count] = total - last
    return runs[: count + (last < total)]
