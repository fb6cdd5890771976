import threading

import pytest

from wsis_jax.core.threads import Background


def test_background_work_waits_for_a_free_thread():
    background, finish, started = Background(1), threading.Event(), []
    first = background.start(finish.wait, 10)
    caller = threading.Thread(target=lambda: started.append(background.start(abs, -2)))
    caller.start()
    caller.join(0.1)
    assert not started
    finish.set()
    caller.join(10)
    assert first.result() and started[0].result() == 2


def test_a_failure_in_the_background_frees_its_thread():
    background = Background(1)
    with pytest.raises(ValueError, match="invalid literal"):
        background.start(int, "x").result()
    assert background.start(int, "3").result() == 3
