import errno
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from batches import (
    COMMAND,
    SUFFIXES,
    files_in,
    invoke,
    photo,
    posix,
    read,
    statuses,
    wait_for,
)
from click.testing import CliRunner
from formats import shapes
from PIL import Image

import figureground as fg
from figureground.batch import job, pools, segmenting
from figureground.batch.inputs import Inputs
from figureground.batch.run import run
from figureground.batch.segmenting import Segmenting
from figureground.cli import main
from figureground.io import records

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")


@pytest.mark.parametrize(
    ("photos", "jobs", "expected"),
    [(1, None, (1, 8)), (3, None, (3, 2)), (99, 4, (4, 2)), (99, 50, (8, 1))],
)
def test_photos_share_the_cores_without_oversubscribing(monkeypatch, photos, jobs, expected):
    monkeypatch.setattr(pools, "available_cores", lambda: 8)
    monkeypatch.setattr("figureground._base.threads.available_cores", lambda: 8)
    at_once, threads = expected
    all_started, workers = threading.Barrier(at_once, timeout=60), set()

    def work(_):
        workers.add(threading.get_ident())
        all_started.wait()

    with pools.local(photos, jobs) as pool:
        list(pool.executor.map(work, range(3 * at_once)))
    assert (len(workers), pool.threads) == (at_once, threads)


def test_only_a_few_jobs_are_handed_over_at_a_time():
    inputs, outcomes, in_flight = Inputs([f"{i}.jpg" for i in range(300)], "out"), [], []
    with pools.local(300, 1) as pool:
        submit = pool.executor.submit

        def counting(*arguments):
            in_flight.append(len(in_flight) + 1 - len(outcomes))
            return submit(*arguments)

        pool.executor.submit = counting
        run(inputs, Segmenting(), pool, outcomes.append, kinds=("labels",), force=False)
    assert len(outcomes) == 300
    assert max(in_flight) <= 2


def test_a_full_disk_stops_the_batch_with_one_line(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(segmenting.Segmented, "write", full)
    result = invoke(*(photo(f"{i}.png") for i in range(6)), "--jobs=1")
    assert (result.exit_code, result.stderr) == (1, "Error: [Errno 28] No space left on device\n")


@posix
@pytest.mark.parametrize("on_overflow", ["SIG_IGN", "SIG_DFL"], ids=["no room", "killed"])
def test_a_write_that_ends_midway_leaves_whole_files_and_is_redone(on_overflow):
    invoke(photo("1.png"), "--regions=2")
    overview = Path("out/1.png.overview.jpg").read_bytes()
    script = f"""if True:
        import resource, signal
        from figureground.cli import main
        signal.signal(signal.SIGXFSZ, signal.{on_overflow})
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
        main()
    """
    arguments = [sys.executable, "-B", "-c", script, *COMMAND[3:], "1.png", "--regions=3"]
    status = subprocess.run(arguments, capture_output=True).returncode
    assert status == (1 if on_overflow == "SIG_IGN" else -signal.SIGXFSZ)
    assert read("out/1.png.labels.png").max() == 3
    assert Path("out/1.png.overview.jpg").read_bytes() == overview

    assert statuses("1.png", "--regions=2") == {"1.png": "done"}
    assert read("out/1.png.labels.png").max() == 2
    assert files_in("out") == [f"1.png{suffix}" for suffix in SUFFIXES]


@posix
def test_ctrl_c_does_not_wait_for_busy_threads():
    names = [photo("1.png"), photo("2.png")]
    script = """if True:
        import hashlib, pathlib, signal
        import figureground as fg
        from figureground import cli
        from figureground.io import files

        def save_for_ever(scene, path):
            with files.atomic_write(path):
                pathlib.Path("busy").touch()
                hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)  # native, without the GIL

        signal.signal(signal.SIGINT, signal.default_int_handler)
        fg.Scene.save = save_for_ever
        cli.main()
    """
    arguments = [sys.executable, "-c", script, *COMMAND[3:], *names, "--json", "--jobs=1"]
    arguments += ["--write=labels,scene"]
    process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        wait_for(Path("busy").exists)
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=20)
    finally:
        process.kill()
    assert (process.returncode, stderr) == (130, "Interrupted; run the command again to go on.\n")
    assert json.loads(stdout)["done"] == 0
    assert not list(Path("out").glob(".*"))
    assert set(statuses(*names).values()) == {"done"}


@posix
def test_links_neither_hide_a_folder_nor_multiply_its_photos():
    for i in range(4):
        photo(f"in/{i}/1.png")
    for i, k in itertools.permutations(range(4), 2):
        Path(f"in/{i}/to{k}").symlink_to(f"../{k}")
    Path("in/0/self").symlink_to("self")
    assert statuses("in") == {f"in/{i}/1.png": "done" for i in range(4)}


def test_a_drive_without_inode_numbers(monkeypatch):
    names, stat = [photo("in/a/1.png"), photo("in/b/c/1.png", 41)], os.stat

    def without_inode(path, **options):
        status = stat(path, **options)
        return SimpleNamespace(**{k: getattr(status, k) for k in dir(status)} | {"st_ino": 0})

    monkeypatch.setattr(os, "stat", without_inode)
    assert statuses("in") == dict.fromkeys(names, "done")
    assert statuses("in") == dict.fromkeys(names, "skipped")


def test_no_picture_in_a_folder_is_passed_over_in_silence():
    for name in ("a.HIF", "b.j2k", "c.mpo", "d.JPG"):
        shutil.copy(photo("1.png"), name)
    for name in ("d.CR3", "e.cr3", "notes.txt"):
        Path(name).write_bytes(b"\0\0\0\x18ftypcrx ")
    done = dict.fromkeys(("1.png", "a.HIF", "b.j2k", "c.mpo", "d.JPG"), "done")
    assert statuses(".") == done | {"e.cr3": "failed"}


def test_two_batches_never_write_one_photo_s_results_at_once(monkeypatch):
    name, write, both_ready = photo("1.png"), segmenting.Segmented.write, threading.Barrier(2)
    writers, compute = [], Segmenting.run

    def slowly(result, kind, stem):
        writers.append(len(result.regions))
        time.sleep(0.05)
        return write(result, kind, stem)

    monkeypatch.setattr(Segmenting, "run", lambda *a: (compute(*a), both_ready.wait(60))[0])
    monkeypatch.setattr(segmenting.Segmented, "write", slowly)
    stem, kinds = str(Path("out", name).absolute()), ("labels", "ucm", "scene")
    jobs = [job.Job(name, stem, Segmenting(n_regions=n), kinds, False, 1) for n in (2, 3)]
    with ThreadPoolExecutor(2) as pool:
        assert {outcome.status for outcome in pool.map(job.process, jobs)} == {"done"}
    assert writers in ([2, 2, 2, 3, 3, 3], [3, 3, 3, 2, 2, 2])
    assert records.Record.read(stem).regions == read(f"{stem}.labels.png").max() == writers[-1]


def test_photos_that_shared_a_dying_worker_are_tried_again_alone():
    class Cluster:
        """Blames whatever is submitted while the killer is, as Dask does."""

        def __init__(self):
            self.held = []

        def submit(self, function, task):
            self.held.append(future := Future())
            if len(self.held) == 3:
                for blamed in self.held:
                    blamed.set_exception(RuntimeError("killed 4 workers"))
            elif len(self.held) > 3 and "killer" in task.photo:
                future.set_exception(RuntimeError("killed 4 workers"))
            elif len(self.held) > 3:
                future.set_result(function(task))
            return future

    inputs, outcomes = Inputs(map(photo, ("a.png", "killer.png", "z.png")), "out"), []
    pool = pools.Pool(Cluster(), 9, 1)
    run(inputs, Segmenting(), pool, outcomes.append, kinds=("labels",), force=False)
    assert [outcome.status for outcome in outcomes] == ["done", "failed", "done"]


def test_a_window_and_a_page_are_chosen_and_recorded():
    pages = [Image.fromarray(np.uint16(shapes(30, 40)[..., k]) * 4) for k in (0, 2)]
    pages[0].save("a.tif", save_all=True, append_images=pages[1:])
    assert "--page" in invoke("a.tif").stderr
    options = ("a.tif", "--page=1", "--value-range=0,510", "--write=scene")
    assert [statuses(*options)["a.tif"] for _ in range(2)] == ["done", "skipped"]
    assert fg.load("out/a.tif.scene.npz").image.max() == 220


def test_a_cluster_without_the_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "figureground[dask]" in invoke(photo("1.png"), "--scheduler=unused").stderr


@pytest.fixture
def cluster():
    """A scheduler and two worker processes, all on loopback."""
    from distributed import Client

    processes = []

    def start(role, *arguments):
        command = [sys.executable, "-m", "dask", role, "--host=127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address=127.0.0.1:0", "--scheduler-file=scheduler.json"]
        processes.append(subprocess.Popen([*command, *arguments], stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port=0")
        for name in ("first", "second"):
            start("worker", "--no-nanny", "--nthreads=1", f"--name={name}", "--local-directory=.")
        with Client(scheduler_file="scheduler.json", timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield SimpleNamespace(client=client, scheduler=processes[0], workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


@posix
def test_a_cluster_loses_nothing_when_a_worker_is_stopped_midway(cluster):
    names = [photo(f"in/{i}.png", 40 + i) for i in range(12)]
    Path("in/bad.png").write_text("hello")
    command = [*COMMAND, "in", "--json", "--scheduler", cluster.client.scheduler.address]

    cluster.workers[0].send_signal(signal.SIGSTOP)  # so that it surely dies with jobs in hand
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_for(lambda: any(Path("out/in").glob("*.overview.jpg")))
        assert cluster.client.processing(workers=["first"]).popitem()[1]
        assert process.poll() is None
        cluster.workers[0].kill()
        report = json.loads(process.communicate(timeout=120)[0])
    assert (process.returncode, report["failed"], report["total"]) == (1, 1, 13)
    assert report["done"] + report["skipped"] == 12
    assert len(cluster.client.nthreads()) == 1

    assert invoke(*names, "-o", "local").exit_code == 0
    assert files_in("out") == files_in("local")
    for name in names:
        labels = f"{name}.labels.png"
        np.testing.assert_array_equal(read(f"out/{labels}"), read(f"local/{labels}"))

    # Losing the scheduler ends the command, rather than leaving it to wait.
    cluster.workers[1].send_signal(signal.SIGSTOP)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_for(lambda: any(cluster.client.processing().values()))
        cluster.client.close()
        cluster.scheduler.kill()
        errors = process.communicate(timeout=120)[1].decode()
    assert process.returncode == 1
    assert errors.startswith("Error: lost the scheduler"), errors
    assert errors.count("\n") == 1, errors


def test_a_result_that_a_later_run_left_out_of_date_is_not_scored():
    invoke(photo("1.png"), "--write=scene,labels", "--regions=3")
    shutil.copy("out/1.png.labels.png", "truth.png")
    invoke("1.png", "--write=labels", "--regions=1")
    result = CliRunner().invoke(main, ["evaluate", "regions", "out", "--truth=truth.png", "--json"])
    shares = np.bincount(read("truth.png").ravel()) / read("truth.png").size
    assert json.loads(result.stdout)[0]["covering_ods"] == pytest.approx((shares**2).sum())
