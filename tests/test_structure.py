"""The rules of docs/architecture.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
ORDER = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text().partition("## Interfaces")[0], re.M)
HEAVY = {"jax", "flax", "optax", "orbax", "tensorflow", "tensorflow_datasets"}


def imports():
    """Each module's package, its name, and what it imports, anywhere in it."""
    for file in (ROOT / "wsis_jax").glob("*/**/*.py"):
        name = file.relative_to(ROOT / "wsis_jax")
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{name} has a relative import"
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((name.parts[0], name.as_posix(), (start + each.name).split(".")) for each in node.names)


def test_the_manual_lists_every_package():
    assert sorted(ORDER) == sorted(file.parent.name for file in (ROOT / "wsis_jax").glob("*/__init__.py"))


def test_a_package_imports_only_from_those_before_it():
    ours = [(package, name, parts[1]) for package, name, parts in imports() if parts[0] == "wsis_jax"]
    assert len(ours) > 500
    assert [(name, other) for package, name, other in ours if other not in ORDER[: ORDER.index(package) + 1]] == []


def test_jax_and_tensorflow_stay_where_they_belong():
    assert [name for package, name, parts in imports() if package in ORDER[:5] and parts[0] in HEAVY] == []
    assert {name for _, name, parts in imports() if parts[0].startswith("tensorflow")} == {"training/records.py"}
