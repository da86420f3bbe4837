import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from rateaudit import InputError
from rateaudit.numerics import replications
from rateaudit.numerics.replications import replicate


def eigenvalue_task():
    return lambda rng: float(np.linalg.svd(rng.normal(size=(30, 30)), compute_uv=False)[0])


def test_each_replication_has_its_own_stream():
    expected = [np.random.default_rng(seed).random() for seed in np.random.SeedSequence(7).spawn(25)]
    done = []
    assert replicate(lambda rng: rng.random(), 25, seed=7, progress=done.append) == expected
    assert done == sorted(done) and done[-1] == 25 and len(done) > 3


def test_local_processes_give_the_same_numbers():
    assert replicate(eigenvalue_task(), 9, seed=1, jobs=2) == replicate(eigenvalue_task(), 9, seed=1)


@pytest.mark.parametrize(("count", "jobs"), [(0, 1), (10**9, 1), (1, 0)])
def test_bad_counts_are_refused(count, jobs):
    with pytest.raises(InputError):
        replicate(eigenvalue_task(), count, seed=1, jobs=jobs)


@pytest.fixture
def scheduler():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **options) as cluster:
        yield cluster


@pytest.fixture
def start_workers(scheduler, tmp_path):
    """Start workers with no nanny, so that one that dies stays dead."""
    started = []

    def start(count):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address, "--no-nanny"]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--nthreads", "1"]
        started.extend(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) for _ in range(count))
        scheduler.wait_for_workers(count, timeout=120)
        return started

    yield start
    for worker in started:
        worker.kill()
        worker.wait()


def test_a_cluster_gives_the_same_numbers_even_if_workers_die(scheduler, start_workers, tmp_path, monkeypatch):
    workers, address, task = start_workers(2), scheduler.scheduler_address, eigenvalue_task()
    expected = replicate(task, 12, seed=3)
    assert replicate(task, 12, seed=3, cluster=address) == expected

    def dying_once(rng):
        value = task(rng)
        if value == expected[5] and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return value

    assert replicate(dying_once, 12, seed=3, cluster=address) == expected
    time.sleep(0.2)
    assert [worker.poll() for worker in workers].count(1) == 1

    monkeypatch.setattr(replications, "PATIENCE", 3.0)
    with pytest.raises(InputError, match="no workers"):
        replicate(lambda rng: os._exit(1), 4, seed=3, cluster=address)
    with pytest.raises(InputError, match="no workers"):
        replicate(task, 4, seed=3, cluster=address)


def test_an_address_with_no_scheduler_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(replications, "PATIENCE", 1.0)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match=address):
            replicate(eigenvalue_task(), 2, seed=1, cluster=address)
