import errno
import subprocess
import sys

import pytest

from tests.samples import text
from wsis_jax.core.files import atomic_path, replaced_folder


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path):
    path = tmp_path / "labels.json"
    path.write_text("old")
    with pytest.raises(OSError, match=r"labels\.json"), atomic_path(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("labels.json", "old")]


def test_a_killed_replacement_leaves_a_whole_folder_and_the_next_tidies_up(tmp_path):
    out = text(tmp_path / "out/old.txt", "old").parent
    program = f"""
import os, pathlib, shutil
from wsis_jax.core.files import replaced_folder
shutil.rmtree = lambda *_: os._exit(9)
with replaced_folder(pathlib.Path({str(out)!r})) as draft:
    (draft / "new").mkdir(parents=True)"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 9
    assert ([file.name for file in out.iterdir()], len(list(tmp_path.iterdir()))) == (["new"], 2)
    with replaced_folder(out) as draft:
        draft.mkdir()
    assert list(tmp_path.rglob("*")) == [out]
