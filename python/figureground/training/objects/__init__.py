"""Fits the object network. Needs the `train` extra."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import torch
from tqdm import tqdm

from figureground.io import records
from figureground.models.loading import object_model
from figureground.models.objects import ObjectModel
from figureground.training.objects import calibration, loop, store, teachers
from figureground.training.objects.corpus import Photo
from figureground.training.objects.export import to_model, to_network
from figureground.training.objects.network import ObjectNetwork
from figureground.training.objects.views import Views

_FINE_TUNING_RATE = 0.3  # of the learning rate for a new decoder
_HELD_STEP, _MOST_HELD = 10, 150  # every tenth photo calibrates the confidence


def _fingerprint(photos: Sequence[Photo], start: ObjectModel | None, steps: int) -> str:
    """Names the checkpoint, so that a run never resumes from one of other data."""
    digest = hashlib.sha256(str(steps).encode())
    for array in () if start is None else start.to_arrays().values():
        digest.update(array.tobytes())
    for photo in photos:
        files = [records.digest(str(path)) for path in (photo.path, photo.main) if path]
        digest.update(repr((files, photo.outlines)).encode())
    return digest.hexdigest()[:12]


def train(
    photos: Sequence[Photo],
    *,
    start: ObjectModel | None,
    steps: int,
    label_all: bool,
    labels: Path,
    checkpoints: Path,
    threads: int,
    progress: bool,
) -> ObjectModel:
    """`start` is a model to fine-tune. Without one, the backbone's ImageNet weights are fetched.

    The teachers label the photos that have no mask, or with `label_all` every one, into `labels`.
    """
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    photos = [p.prepared() for p in tqdm(photos, "reading", unit="photo", disable=not progress)]
    network = ObjectNetwork(pretrained=True) if start is None else to_network(start)
    held = [photo for photo in photos if photo.is_labelled][_HELD_STEP - 1 :: _HELD_STEP]
    held = held[:_MOST_HELD]
    held_paths = {photo.path for photo in held}
    fitted = [photo for photo in photos if photo.path not in held_paths]
    if wanting := [photo for photo in fitted if label_all or not photo.is_labelled]:
        store.add_labels(wanting, labels, teachers.Teachers, progress)
    if not any(photo.is_labelled for photo in fitted):
        raise ValueError("the teachers found no object in the photos, expected some to learn from")

    checkpoints.mkdir(exist_ok=True)
    checkpoint = checkpoints / f"{_fingerprint(fitted, start, steps)}.pt"
    rate = 1.0 if start is None else _FINE_TUNING_RATE
    loop.fit(network, Views(fitted), steps, rate, checkpoint, progress)
    model = to_model(network, object_model(start).calibration)
    return calibration.calibrated(model, held, threads, progress)
