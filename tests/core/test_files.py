import errno

import pytest

from wsis_jax.core.files import atomic_path


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path):
    path = tmp_path / "labels.json"
    path.write_text("old")
    with pytest.raises(OSError, match=r"labels\.json"), atomic_path(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("labels.json", "old")]
