"""Runs a network on ONNX Runtime.

Each architecture's graph is part of the package and holds no weights. A model file holds only
weights, so it can neither choose operators nor make the runtime open a file.
"""

import ctypes
import json
import math
import os
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from figureground.io import archive
from figureground.models.base import Arrays

_MAX_SESSIONS = 6
_PACKS = {np.float16: "kernels", np.float32: "vectors"}  # the arrays of a file

Shapes = dict[str, tuple[int, ...]]

_FOLDER = Path(__file__).with_name("networks")


def graph_file(graph: str) -> Path:
    """A graph has its architecture's name, or that and a suffix such as `-features`."""
    return _FOLDER / f"{graph}.onnx"


def _listed(path: Path) -> Shapes:
    return {name: tuple(shape) for name, shape in json.loads(path.read_text()).items()}


def weight_shapes(architecture: str) -> Shapes:
    """Of all its graphs, in order of name."""
    lists = map(_listed, _FOLDER.glob(f"{architecture}[.-]*json"))
    return dict(sorted(item for shapes in lists for item in shapes.items()))


def stored_type(shape: tuple[int, ...]) -> type:
    """Kernels, which are nearly all of a file, lose nothing that matters in half precision."""
    return np.float16 if len(shape) in (2, 4) else np.float32


class _Session:
    def __init__(self, graph: str, weights: Arrays, threads: int) -> None:
        # Only this variable, which is read on import, keeps its uploader from starting.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Otherwise its idle threads would spin on the cores that the next stage needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        names = list(_listed(graph_file(graph).with_suffix(".json")))
        # The options only point at these.
        self.values = [
            onnxruntime.OrtValue.ortvalue_from_numpy(weights[name].astype(np.float32))
            for name in names
        ]
        options.add_external_initializers(names, self.values)
        self.process = os.getpid()
        self.inference = onnxruntime.InferenceSession(
            graph_file(graph).read_bytes(),
            options,
            providers=["CPUExecutionProvider"],
            enable_fallback=False,  # which would print, and try the same provider again
        )

    def __del__(self, getpid: Any = os.getpid, keep: Any = ctypes.pythonapi.Py_IncRef) -> None:
        # After `fork` the session's threads are gone, and its destructor would wait for them.
        if hasattr(self, "inference") and self.process != getpid():
            keep(ctypes.py_object(self.inference))


class Network:
    """Weights, and a session for each graph and number of threads that a process asks for."""

    def __init__(self, architecture: str, weights: Arrays) -> None:
        self.architecture, self.weights = architecture, weights
        self._sessions: dict[tuple[int, str, int], _Session] = {}

    @classmethod
    def from_arrays(cls, architecture: str, arrays: Arrays) -> Self:
        """Takes the weights from the arrays of a file, packed or each by name, and checks them."""
        shapes = weight_shapes(architecture)
        weights: dict[str, NDArray[Any]] = {}
        for kind, pack in _PACKS.items():
            own = {name: shape for name, shape in shapes.items() if stored_type(shape) is kind}
            if pack not in arrays:
                weights |= {name: archive.take(arrays, name, kind, own[name]) for name in own}
                continue
            ends = np.cumsum([math.prod(shape) for shape in own.values()])
            pieces = np.split(archive.take(arrays, pack, kind, (ends[-1],)), ends[:-1])
            weights |= {name: x.reshape(own[name]) for name, x in zip(own, pieces, strict=True)}
        return cls(architecture, weights)

    def packed(self) -> Arrays:
        """Two long arrays, which a file reads ten times as fast as some hundred short ones."""
        arrays = [self.weights[name] for name in sorted(self.weights)]
        return {
            pack: np.concatenate([array.ravel() for array in arrays if array.dtype == kind])
            for kind, pack in _PACKS.items()
        }

    def __reduce__(self) -> tuple[type, tuple[str, Arrays]]:
        return Network, (self.architecture, self.weights)

    def run(
        self, threads: int, suffix: str = "", **inputs: NDArray[Any]
    ) -> list[NDArray[np.float32]]:
        try:
            return self._session(self.architecture + suffix, threads).inference.run(None, inputs)
        except Exception as error:
            if "alloc" in str(error):  # its errors carry their cause only as text
                raise MemoryError("not enough memory to run the network") from error
            raise

    def _session(self, graph: str, threads: int) -> _Session:
        key = (os.getpid(), graph, threads)
        session = self._sessions.get(key)
        if session is None:
            if len(self._sessions) >= _MAX_SESSIONS:
                self._sessions = {}
            session = self._sessions.setdefault(key, _Session(graph, self.weights, threads))
        return session
