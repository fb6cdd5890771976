"""One of the papers' tables, from the data to Markdown, CSV and figures."""

from pathlib import Path

from wsis_jax.core.files import atomic_path, write_atomically
from wsis_jax.core.progress import log
from wsis_jax.papers.experiments import Experiments
from wsis_jax.papers.figures import FIGURES
from wsis_jax.papers.layout import Table
from wsis_jax.papers.tables import TABLES


def reproduce(name: str, lab: Experiments, out: Path) -> Table:
    table = TABLES[name](lab)
    write_atomically(out / f"table-{name}.md", table.markdown())
    write_atomically(out / f"table-{name}.csv", table.csv())
    for number, draw in FIGURES.get(name, {}).items():
        with atomic_path(out / f"figure-{number}.png") as draft:
            draw(lab).savefig(draft, dpi=110)
    log.info("wrote table %s and its figures to %s", name, out)
    return table
