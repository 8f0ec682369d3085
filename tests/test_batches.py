"""Many videos: several processes, a cluster, reruns, and runs that are killed or run out of room."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from clips import read_csv
from distributed import Client, LocalCluster

import adsme_tf
from adsme_tf import files
from adsme_tf.errors import AdsmeError
from adsme_tf.events import Clip
from adsme_tf.parallel import in_parallel


@pytest.fixture(scope="module")
def videos(stand_in):
    return stand_in / "videos"


@pytest.fixture(scope="module")
def local(videos, tmp_path_factory):
    return adsme_tf.spot_all(videos, tmp_path_factory.mktemp("local")).folder


def events(folder):
    return (folder / "events.csv").read_bytes()


def wait_for(folder, pattern, count=1):
    deadline = time.monotonic() + 120
    while len(list(folder.glob(pattern))) < count:
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_jobs_give_the_same_events(videos, local, tmp_path):
    adsme_tf.spot_all(videos, tmp_path, jobs=2)
    assert events(tmp_path) == events(local) and len(read_csv(local / "events.csv")) > 20


def test_a_worker_that_dies_stops_no_other_task(tmp_path):
    def job(clip):
        first_try = not clip.path.exists()
        clip.path.touch()
        if clip.name == "always" or (clip.name == "once" and first_try):
            os._exit(1)
        return 1 / len(clip.name)

    tasks = [(Clip(name, tmp_path / f"{name}.x"),) for name in ("always", "once", "", "ok")]
    outcomes = dict(in_parallel(job, tasks, jobs=2))
    assert "always.x" in str(outcomes[0]) and "ZeroDivisionError" in str(outcomes[2])
    assert (outcomes[1], outcomes[3]) == (0.25, 0.5)


def test_a_cluster_that_loses_a_worker_gives_the_same_events(videos, local, tmp_path):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        with Client(cluster, set_as_default=False) as client:
            victim = next(iter(client.run(os.getpid).values()))

        def kill():
            wait_for(tmp_path / "out", "scores/[0-9a-f]*.h5", 2)
            os.kill(victim, 9)

        killer = threading.Thread(target=kill)
        killer.start()
        results = adsme_tf.spot_all(videos, tmp_path / "out", scheduler=cluster.scheduler_address)
        killer.join()
        cache = adsme_tf.prepare(videos, tmp_path / "cache", scheduler=cluster.scheduler_address)
    assert results.failures == [] and events(tmp_path / "out") == events(local) and len(cache.clips) == 8


def test_a_rerun_skips_only_what_is_unchanged(videos, tmp_path):
    inputs = [shutil.copy(path, tmp_path) for path in sorted(videos.iterdir())[:2]]

    def rescored(**options):
        before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/scores/*.h5")}
        adsme_tf.spot_all(inputs, tmp_path / "out", **options)
        return sum(path.stat().st_mtime_ns != before.get(path) for path in tmp_path.glob("out/scores/*.h5"))

    assert [rescored(), rescored(), rescored(false_alarms=5)] == [2, 0, 0]
    next(tmp_path.glob("out/scores/*.h5")).write_bytes(b"damaged")
    assert [rescored(), rescored(model="flow")] == [1, 2]
    os.utime(inputs[0], (0, 0))
    shutil.copy(max(videos.iterdir()), inputs[1])
    assert rescored(model="flow") == 1


@pytest.mark.parametrize("number", [2, 9], ids=["ctrl-c", "kill"])
def test_a_killed_run_goes_on(videos, local, tmp_path, number):
    # Tests that a script starts in the background ignore Ctrl-C, and the run would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        [sys.executable, "-m", "adsme_tf", "spot", videos, "--out", tmp_path], stderr=subprocess.PIPE
    ) as run:
        wait_for(tmp_path, "scores/[0-9a-f]*.h5", 2)
        run.send_signal(number)
        assert b"Traceback" not in run.stderr.read() and run.wait() != 0
    adsme_tf.spot_all(videos, tmp_path)
    assert events(tmp_path) == events(local) and not list(tmp_path.rglob(".draft*"))


def test_a_full_disk_leaves_earlier_outputs_whole(local, tmp_path, monkeypatch):
    folder = shutil.copytree(local, tmp_path / "out")
    adsme_tf.Spotter.load().save(tmp_path / "model")

    def half_written(path, text, **_):
        path.write_bytes(text[:10].encode())
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", half_written)
        for write in (
            lambda: adsme_tf.report(folder, threshold=9),
            lambda: adsme_tf.Spotter.load("flow").save(tmp_path / "model", replace=True),
        ):
            with pytest.raises(AdsmeError, match="could not be written .No space"):
                write()
    assert events(folder) == events(local) and len(adsme_tf.load_results(folder).to_dataframe()) > 20
    assert adsme_tf.Spotter.load(tmp_path / "model").identity == adsme_tf.Spotter.load().identity


def test_a_failed_write_leaves_no_draft(tmp_path):
    files.write_text(tmp_path / "a.txt", "old")
    with pytest.raises(KeyboardInterrupt), files.replacing(tmp_path / "a.txt") as draft:
        draft.write_text("ne")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
