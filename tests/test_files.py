import errno
import os
import signal
import subprocess
import sys

import pytest
from scenes import cards

import figureground as fg
from figureground import viewer
from figureground.io import files

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, modes and resource limits")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "result").write_bytes(b"old")
    return tmp_path / "result"


def write_in_a_process(path, statements):
    script = (
        "import numpy, os, resource, sys\n"
        "from PIL import Image\n"
        "from figureground.io.files import atomic_write\n"
        f"with atomic_write(sys.argv[1]) as file: {statements}"
    )
    return subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)


def test_the_old_file_stays_until_the_block_succeeds(old):
    with pytest.raises(KeyboardInterrupt), files.atomic_write(old) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    with files.atomic_write(old) as file:
        file.write(b"new")
        file.flush()
        assert old.read_bytes() == b"old"
    assert old.read_bytes() == b"new"
    assert list(old.parent.iterdir()) == [old]


@posix
def test_a_kill_midway_leaves_the_old_file(old):
    run = write_in_a_process(old, "file.write(b'half'); file.flush(); os.kill(os.getpid(), 9)")
    assert run.returncode == -signal.SIGKILL
    assert old.read_bytes() == b"old"
    assert [p for p in old.parent.iterdir() if not p.name.startswith(".")] == [old]

    with files.atomic_write(old.with_name("other")):  # a live write is no leftover
        files.remove_leftovers([old])
    assert sorted(p.name for p in old.parent.iterdir()) == ["other", "result"]


@posix
@pytest.mark.parametrize(
    "write",
    [
        "file.write(bytes(200))",  # fails only on closing
        "file.write(bytes(200_000))",
        "Image.new('RGB', (9, 9)).save(file, 'JPEG')",
        "numpy.save(file, numpy.zeros(9999))",
    ],
)
def test_running_out_of_room_leaves_the_old_file_and_names_it(old, write):
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    run = write_in_a_process(old, f"{limit}; {write}")
    assert run.stderr.splitlines()[-1].startswith(f"OSError: [Errno {errno.EFBIG}]")
    assert str(old) in run.stderr.splitlines()[-1]
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


@posix
def test_links_and_permissions_survive(old):
    old.chmod(0o600)
    link = old.with_name("link")
    link.symlink_to(old)
    with files.atomic_write(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (old.read_bytes(), old.stat().st_mode & 0o777) == (b"new", 0o600)


def test_impossible_targets_are_named(tmp_path):
    for path, cause in [(tmp_path / "absent/a", "no folder"), (tmp_path, "not an ordinary file")]:
        with pytest.raises(OSError, match=cause), files.atomic_write(path):
            pass


def test_an_input_is_recognised_under_another_name(old):
    files.refuse_to_overwrite(old.with_name("other"), old)
    old.with_name("alias").hardlink_to(old)
    with pytest.raises(ValueError, match="it is the input"):
        files.refuse_to_overwrite(old.with_name("alias"), old)


@pytest.mark.parametrize("name", ["photo.jpg", "photo.PNG"])
def test_what_is_no_image_never_takes_an_image_s_place(tmp_path, name):
    scene, path = cards()[0], tmp_path / name
    path.write_bytes(b"a photo")
    writers = (scene.save, scene.hierarchy.to_mat, fg.load_model("classic").save)
    for write in (*writers, lambda path: viewer.write_page(scene, path)):
        with pytest.raises(ValueError, match="is not an image, expected a name ending in"):
            write(path)
    assert path.read_bytes() == b"a photo"
