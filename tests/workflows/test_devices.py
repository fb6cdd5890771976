"""Simulated devices, and two processes on the loopback interface, take the steps that one device takes."""

import os
import socket
import subprocess

import numpy as np

from tests.workflows.tiny import command, tiny, weights
from wsis_jax import train
from wsis_jax.runs.checkpoints import Checkpoints

SETTINGS = ["train.batch_size=8", "train.pipeline=threads", "optimizer.name=sgd", "optimizer.schedule=piecewise"]
SETTINGS += ["optimizer.decay_at=()", "optimizer.warmup_steps=0"]


def test_two_hosts_match_one_device_and_one_device_resumes_them(data, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    environment = {"JAX_NUM_CPU_DEVICES": "2", "JAX_PLATFORMS": "cpu", "JAX_COORDINATOR_BIND_ADDRESS": address}
    environment |= {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    words = [
        *command(data, tmp_path / "four", *SETTINGS, "train.steps=2", "train.pass_size=1"),
        "--coordinator",
        address,
    ]
    hosts = [
        subprocess.Popen(
            [*words, "--process", f"{n}/2"], env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        for n in range(2)
    ]
    try:
        (printed, said), (silent, _) = (host.communicate(timeout=400) for host in hosts)
    finally:
        for host in hosts:
            host.kill()
    assert [host.returncode for host in hosts] == [0, 0], said.decode()
    assert b"4 x cpu" in said and b"AP50" in printed and b"AP50" not in silent
    assert Checkpoints(tmp_path / "four").steps() == [2]
    for folder in ("one", "four"):
        train(tiny(*SETTINGS, "train.steps=3"), tmp_path / folder, data)
    one, four = weights(tmp_path / "one"), weights(tmp_path / "four")
    assert max(np.abs(one[name] - four[name]).max() for name in one) < 1e-6
