import pytest

from tests.samples import scenes
from tests.workflows.tiny import tiny
from wsis_jax import train, write_dataset


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    write_dataset(scenes(folder / "images", 10), folder / "scenes.json")
    return folder / "scenes.json"


@pytest.fixture(scope="session")
def run(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train(tiny(), folder, data)
    return folder


@pytest.fixture
def seen(monkeypatch):
    """The masks that reach the records, where the training then stops."""
    seen = []

    def stop(dataset, _):
        seen.extend(mask for sample in dataset for mask in sample.read_instances().masks)
        raise KeyboardInterrupt

    monkeypatch.setattr("wsis_jax.workflows.fit.announce_costs", lambda *_: None)
    monkeypatch.setattr("wsis_jax.training.records.write_records", stop)
    return seen


@pytest.fixture
def no_estimates(monkeypatch):
    """They time a few updates, which tests of something else need not wait for."""
    monkeypatch.setattr("wsis_jax.workflows.fit.announce_costs", lambda *_: None)
