"""Threads, forks, signals, memory and instruction sets."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import graphs
import numpy as np
import pytest
import shapes
from skimage import data

import figureground as fg
from figureground._base import native, threads

MODELS = ["learned", "classic"]
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, timers and /proc")

PRELUDE = """
import os, sys, time
import numpy as np
import figureground as fg

photo = np.random.default_rng(0).integers(0, 256, (8, 10, 3), np.uint8).repeat(12, 0).repeat(12, 1)

def order(cues):
    return fg.segment(photo, cues=cues, threads=2).order.tobytes()

def megabytes(field):
    pages = open("/proc/self/statm").read().split()[field]
    return int(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20
"""


@pytest.fixture
def run(tmp_path):
    """Runs a script in a new interpreter, and returns the words that it prints."""

    def run_script(script, **variables):
        path = tmp_path / "script.py"
        path.write_text(PRELUDE + textwrap.dedent(script))
        variables |= {"PYTHONPATH": str(Path(fg.__file__).parents[1])}
        done = subprocess.run(
            [sys.executable, path],
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=240,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return run_script


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_any_number_of_threads_gives_the_same_bits(model, masked, monkeypatch):
    monkeypatch.setattr("figureground.segmentation.resolution.WORKING_PIXELS", 150 * 225)
    photo = data.chelsea()
    mask = np.indices(photo.shape[:2])[1] // 20 != 7 if masked else None
    first, *others = (fg.segment(photo, cues=model, mask=mask, threads=n) for n in (1, 2, 5))
    for scene in others:
        shapes.assert_identical(scene, first)


def test_any_number_of_threads_gives_the_same_embedding(solver):
    rng = np.random.default_rng(0)
    confidence = graphs.neighbours(5000, rng)
    ordering = graphs.phases(confidence, rng, 0.2)
    first, second = (
        fg.angular_embedding(confidence, ordering, n_vectors=4, solver=solver, threads=n)
        for n in (1, 3)
    )
    np.testing.assert_equal(vars(first), vars(second))


def test_many_threads_at_once():
    def work(job):
        photo = shapes.painted(shapes.stacked(job % 3))
        return fg.segment(photo, cues=MODELS[job % 2], threads=1 + job // 2 % 6)

    with ThreadPoolExecutor(8) as pool:
        scenes = list(pool.map(work, range(18)))
    for job, scene in enumerate(scenes):
        shapes.assert_identical(scene, scenes[job % 6])


@linux
def test_after_fork(run):
    script = """
    expected = [order("learned"), order("classic")]
    for calls in (True, False):
        if os.fork() == 0:
            sys.exit(calls and [order("learned"), order("classic")] != expected)
        print(os.wait()[1], flush=True)
    print(order("learned") == expected[0])
    """
    assert run(script) == ["0", "0", "True"]


@pytest.mark.parametrize("model", MODELS)
def test_exiting_while_a_daemon_thread_is_in_native_code(run, model):
    script = f"""
    import threading

    def forever():
        while True:
            fg.detect_cues(np.tile(photo, (3, 3, 1)), {model!r})

    order({model!r})
    threading.Thread(target=forever, daemon=True).start()
    time.sleep(0.2)
    """
    assert run(script) == []


@pytest.mark.parametrize(
    ("groups", "quotas", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/a/b", {"cpu.max": "max 100000", "a/b/cpu.max": "300000 100000"}, 3),
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "max 100000"}, 0.5),
        ("3:cpu,cpuacct:/a", {"cpu/a/cpu.cfs_quota_us": "4", "cpu/a/cpu.cfs_period_us": "2"}, 2),
        ("3:cpu:/host", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "2"}, np.inf),
    ],
)
def test_a_cpu_quota_counts_at_any_depth(tmp_path, groups, quotas, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in quotas.items()}
    for name, text in (files | {"proc/self/cgroup": f"9:memory:/x\n{groups}"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert threads.cpu_quota(tmp_path) == expected


@linux
def test_multiprocessing(run):
    script = """
    import multiprocessing

    if __name__ == "__main__":
        sources = ["learned", fg.load_model("learned"), "classic"]
        expected = list(map(order, sources))
        for method in ("fork", "spawn"):
            with multiprocessing.get_context(method).Pool(2) as pool:
                print(pool.map(order, sources) == expected)
    """
    assert run(script) == ["True", "True"]


@linux
@pytest.mark.parametrize("model", MODELS)
def test_signals_are_answered_throughout_a_large_job(model, run):
    """Ctrl-C is answered when any handler would run. Waits are in CPU time, to be fair on load."""
    script = f"""
    import signal

    order({model!r})
    large, stamps, stop_at = np.tile(photo, (7, 7, 1)), [time.thread_time()], np.inf

    def handler(*_):
        global stop_at
        stamps.append(time.thread_time())
        if stamps[-1] > stop_at:
            stop_at = np.inf
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    fg.segment(large, cues={model!r}, resolution="native", threads=2)
    whole = time.thread_time() - stamps[0]
    print(np.diff(stamps).max() < min(1, whole / 2))
    stop_at = time.thread_time() + whole / 3
    try:
        fg.segment(large, cues={model!r}, resolution="native", threads=2)
    except KeyboardInterrupt:
        print("stopped", bool(order({model!r})))
    signal.setitimer(signal.ITIMER_REAL, 0)
    """
    assert run(script) == ["True", "stopped", "True"]


@linux
def test_under_a_memory_cap(run):
    script = """
    import resource

    large = np.tile(photo, (20, 20, 1))
    sources = ["learned", "classic", fg.Cues(large[..., 0])]
    expected = order("learned")
    for spare in (20, 70, 200):
        resource.setrlimit(resource.RLIMIT_AS, (int(megabytes(0) + spare) << 20, -1))
        for cues in sources:
            try:
                fg.segment(large, cues=cues, resolution="native", threads=2)
            except MemoryError:
                print("memory")
    try:
        fg.segment(np.broadcast_to(np.uint8(0), (20_000, 20_000, 3)))
    except ValueError:
        print("refused")
    resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
    print(order("learned") == expected)
    """
    assert run(script) == [*["memory"] * 9, "refused", "True"]


@linux
def test_memory_is_flat(run):
    script = """
    for call in range(1000):
        if call == 200:
            before = megabytes(1), len(os.listdir("/proc/self/task"))
        side = 30 if call % 20 < 2 else 5 + call % 3
        fg.segment(photo[8:, 8:][:side, :side], cues=("classic", "learned")[call % 2], threads=1)
    print(megabytes(1) - before[0] < 2, len(os.listdir("/proc/self/task")) <= before[1])
    """
    assert run(script) == ["True", "True"]


def test_importing_is_light_and_telemetry_is_off(run):
    script = """
    print([name for name in ("scipy", "onnxruntime", "matplotlib") if name in sys.modules])
    os.environ.pop("ORT_DISABLE_TELEMETRY", None)

    class Watcher:
        def find_spec(self, name, *_):
            if name == "onnxruntime":
                print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
                os._exit(0)  # from whichever thread

    sys.meta_path.insert(0, Watcher())
    order("learned")
    """
    assert run(script) == ["[]", "1"]


@pytest.mark.parametrize("level", native.INSTRUCTION_SETS)
def test_each_instruction_set_gives_close_results(level, run, tmp_path):
    photo = shapes.painted(shapes.stacked())
    np.save(tmp_path / "photo.npy", photo)
    script = f"""
    os.chdir({str(tmp_path)!r})
    for model in {MODELS}:
        fg.segment(np.load("photo.npy"), cues=model).save(model)
    print(fg._base.native.core.__name__)
    """
    assert run(script, FIGUREGROUND_LEVEL=level) == [f"figureground._core_{level}"]
    for model in MODELS:
        ours, theirs = fg.segment(photo, cues=model), fg.load(tmp_path / model)
        assert np.std(ours.order - theirs.order) < 0.03
        assert shapes.covering(*(s.regions(n_regions=5).labels for s in (ours, theirs))) > 0.95


def test_names_are_imported_on_first_use_whatever_came_before(run):
    script = """
    import figureground.objects.search
    print(callable(fg.objects), [name for name in fg.__all__ if not hasattr(fg, name)])
    """
    assert run(script) == ["True", "[]"]
