"""Annotation files as text, JSON and XML, and the values in them. Every failure names the file."""

import json
import os
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring, indent, tostring

from wsis_jax.core.errors import InputError

MAX_SIDE = 1_000_000
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class blaming:
    """Reports a missing field or a value of the wrong kind as bad input at `where`."""

    def __init__(self, where: object) -> None:
        self.where = where

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if error is None or isinstance(error, InputError):
            return
        if isinstance(error, KeyError):
            raise InputError(f"{self.where}: {error} is missing") from None
        if isinstance(error, ValueError | OverflowError):
            raise InputError(f"{self.where}: {error}") from None
        if isinstance(error, TypeError | AttributeError | IndexError):
            raise InputError(f"{self.where}: a field has the wrong form ({error})") from None


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path}: the text is not UTF-8; save it again as UTF-8")
    return text


def read_lines(path: Path) -> list[str]:
    """The lines that hold anything, stripped."""
    return [line.strip() for line in read_text(path).split("\n") if line.strip()]


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except UnicodeDecodeError:
        raise InputError(f"{path}: the text is not UTF-8; save it again as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error})") from None


def read_xml(path: Path) -> Element:
    data = path.read_bytes().lstrip()
    # Entities can expand without bound. Without its zero bytes, UTF-16 markup reads as ASCII.
    if b"<!ENTITY" in data.replace(b"\0", b""):
        raise InputError(f"{path}: the XML declares entities, which are not read; remove its DOCTYPE")
    try:
        return fromstring(data)
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not valid XML ({error})") from None


def xml_text(element: Element, level: int = 0) -> str:
    indent(element, level=level)
    text = tostring(element, encoding="unicode")
    if found := _NOT_IN_XML.search(text):
        near = text[max(found.start() - 30, 0) : found.end() + 30]
        raise InputError(f"XML cannot hold the character {found[0]!r} in {near!r}; rename it, or choose another format")
    return "  " * level + text + "\n"


def to_number(value: Any, name: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise ValueError(f"{name} is missing" if value is None else f"{name} is {value!r}, not a number") from None


def to_name(value: Any) -> str:
    if value is None or not str(value).strip():
        raise ValueError("a class has no name")
    return str(value)


def to_flag(value: Any) -> bool:
    return str(value).strip().lower() in ("1", "1.0", "true", "yes")


def to_size(width: Any, height: Any) -> tuple[int, int] | None:
    """An annotation's (width, height), or None where it gives none or 0, so that the image must."""
    sides = to_number(width or 0, "the width"), to_number(height or 0, "the height")
    if not all(0 <= side <= MAX_SIDE and side.is_integer() for side in sides):
        raise ValueError(f"{width} x {height} is not a size in pixels")
    return (int(sides[0]), int(sides[1])) if all(sides) else None


def number_text(value: float, digits: int = 6) -> str:
    """A number without an exponent or trailing zeros."""
    return f"{value:.{digits}f}".rstrip("0").removesuffix(".")


def files_in(folder: Path, *suffixes: str) -> list[Path]:
    """A folder's visible files of some kinds, by name. A folder that does not exist has none."""
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 - most names never need to become paths
    return [folder / name for name in sorted(names) if name.lower().endswith(suffixes) and name[0] != "."]


def folders_in(folder: Path) -> list[Path]:
    """A folder's visible subfolders, by name."""
    with os.scandir(folder) as entries:
        return sorted(folder / entry.name for entry in entries if entry.is_dir() and _is_visible(entry.name))


def files_under(folder: Path, *suffixes: str) -> list[Path]:
    """As `files_in`, through all subfolders, following each link once."""
    found: list[Path] = []
    seen: set[Path] = set()
    for parent, folders, _ in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        folders[:] = [] if real in seen else sorted(filter(_is_visible, folders))
        found += [] if real in seen else files_in(Path(parent), *suffixes)
        seen.add(real)
    return found


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"
