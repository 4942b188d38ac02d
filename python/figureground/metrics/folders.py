"""Pairs the files of a folder of results with those of a folder of truths, and reads results."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from figureground import annotations
from figureground.annotations import stored
from figureground.io import matlab, records
from figureground.io.files import IMAGE_SUFFIXES
from figureground.io.records import Record
from figureground.segmentation import scene

# What `figureground segment` appends to a photo's name.
SCENE, UCM, LABELS = (records.SUFFIXES[kind] for kind in ("scene", "ucm", "labels"))
#: Those of `figureground extract` that hold a mask, the most exact first.
MASKS = tuple(records.CUTOUT_TAG + end for end in (".mask.png", ".png", ".webp", ".tif"))
# The tag of each ending that our commands write, the longest first.
_TAGS = {tag + end: tag for tag, ends in reversed(records.ENDINGS.items()) for end in ends}

_SUFFIXES = IMAGE_SUFFIXES | {".mat", ".npy", ".npz"}


@dataclass(frozen=True)
class Pair:
    name: str
    result: Path
    truths: tuple[Path, ...]  # one file, or one for each person

    @property
    def truth(self) -> Path:
        """The file, or the folder of several."""
        return self.truths[0] if len(self.truths) == 1 else self.truths[0].parent


def pairs(results: Path, truths: Path, own_endings: Sequence[str]) -> list[Pair]:
    """Every result with its truth, in order of name. One without the other is an error.

    Of the files that our commands write for a photo, the first of `own_endings` counts.
    """
    chosen = {}
    for name, paths in _by_name(results).items():
        own = [path for ending in own_endings for path in paths if _ending(path) == ending]
        own = [path for path in own if _is_current(path)]
        others = [path for path in paths if not _ending(path)]
        if not own and not others:
            wanted = f"a current {' or '.join(own_endings)}"
            raise ValueError(f"{paths[0]} cannot be scored this way, expected {wanted} beside it")
        chosen[name] = _only(others + [path for path in own if _ending(path) == _ending(own[0])])

    found = truth_files(truths, chosen)
    for name, files in found.items():
        if name not in chosen:
            raise ValueError(f"{files[0]} has no result in {results}")
    return [Pair(name, chosen[name], found[name]) for name in sorted(chosen)]


def truth_files(root: Path, needed_by: Mapping[str, Path]) -> dict[str, tuple[Path, ...]]:
    """The truths under `root` by name. A folder with a needed name holds a file for each person."""
    if root.is_file() and len(needed_by) == 1:
        return dict.fromkeys(needed_by, (root,))
    found: dict[str, tuple[Path, ...]] = defaultdict(tuple)
    for name, paths in _by_name(root).items():
        folder = PurePath(name).parent.as_posix()
        found[folder if name not in needed_by and folder in needed_by else name] += (_only(paths),)
    for name, path in needed_by.items():
        if name not in found:
            raise ValueError(f"{path} has no truth in {root}")
    return found


def read_result(path: Path, variables: Sequence[str], *, as_labels: bool = False) -> Any:
    """A Scene, an array or a list of label maps. `variables` are those to look for in a .mat."""
    suffix = stored.suffix(path)
    if suffix == ".npz":
        return scene.load(path)
    if suffix == ".npy":
        array = stored.read_npy(path)
    elif suffix == ".mat":
        array = matlab.read_any(path, variables)
    elif _ending(path) in (LABELS, records.WIDE_LABELS):
        return [annotations.read_labels(path)]
    elif as_labels:
        return annotations.read_segmentations(path)  # which refuses a map of boundaries
    elif _ending(path) == UCM:
        return annotations.read_grey(path) / 65535
    else:
        return annotations.read_grey(path)
    if array.dtype == object:  # a cell array
        return list(array.ravel())
    return [array] if as_labels and array.ndim == 2 and array.dtype.kind in "biu" else array


def _by_name(root: Path) -> dict[str, list[Path]]:
    if root.is_file():
        return {_name(PurePath(root.name)): [root]}
    named = defaultdict(list)
    for path in sorted(root.rglob("*")):
        relative = path.relative_to(root)
        hidden = any(part.startswith(".") for part in relative.parts)
        if not hidden and path.suffix.lower() in _SUFFIXES and not path.is_dir():
            named[_name(relative)].append(path)
    if not named:
        raise ValueError(f"{root} holds no pictures, .mat, .npy or .npz files")
    return named


def _is_current(path: Path) -> bool:
    """False for a file that a later batch has left out of date."""
    ending = _ending(path)
    record = Record.read(str(path).removesuffix(ending) + _TAGS[ending])
    return record is None or ending.removeprefix(_TAGS[ending]) in record.written.values()


def _ending(path: PurePath) -> str:
    return next((e for e in _TAGS if path.name.endswith(e)), "")


def _name(relative: PurePath) -> str:
    """`a/1` for each of a/1.mat, a/1.png, a/1.jpg.png and a/1.jpg.scene.npz."""
    stem = PurePath(relative.as_posix().removesuffix(_ending(relative) or relative.suffix))
    return (stem.with_suffix("") if stem.suffix.lower() in IMAGE_SUFFIXES else stem).as_posix()


def _only(paths: Sequence[Path]) -> Path:
    if len(paths) > 1:
        raise ValueError(f"{paths[0]} and {paths[1]} are for the same photo, expected one of them")
    return paths[0]
