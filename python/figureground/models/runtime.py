"""Runs a network on ONNX Runtime.

Each architecture's graph is part of the package and holds no weights. A model file holds only
weights, so it can neither choose operators nor make the runtime open a file.
"""

import ctypes
import json
import os
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from figureground._base import shutdown
from figureground.io import archive
from figureground.models.base import Arrays

_MAX_SESSIONS = 4


def graph_file(architecture: str) -> Path:
    return Path(__file__).with_name("networks") / f"{architecture}.onnx"


def weight_shapes(architecture: str) -> dict[str, tuple[int, ...]]:
    listed = json.loads(graph_file(architecture).with_suffix(".json").read_text())
    return {name: tuple(shape) for name, shape in listed.items()}


def stored_type(shape: tuple[int, ...]) -> type:
    """Kernels, which are nearly all of a file, lose nothing that matters in half precision."""
    return np.float16 if len(shape) in (2, 4) else np.float32


class _Session:
    def __init__(self, architecture: str, weights: Arrays, threads: int) -> None:
        # Only this variable, which is read on import, keeps its uploader from starting.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Otherwise its idle threads would spin on the cores that the next stage needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # The options only point at these.
        self.values = [
            onnxruntime.OrtValue.ortvalue_from_numpy(array.astype(np.float32))
            for array in weights.values()
        ]
        options.add_external_initializers(list(weights), self.values)
        self.process = os.getpid()
        self.inference = onnxruntime.InferenceSession(
            graph_file(architecture).read_bytes(),
            options,
            providers=["CPUExecutionProvider"],
            enable_fallback=False,  # which would print, and try the same provider again
        )

    def __del__(self, getpid: Any = os.getpid, keep: Any = ctypes.pythonapi.Py_IncRef) -> None:
        # After `fork` the session's threads are gone, and its destructor would wait for them.
        if hasattr(self, "inference") and self.process != getpid():
            keep(ctypes.py_object(self.inference))


class Network:
    """Weights, and a session for each number of threads that this process has asked for."""

    def __init__(self, architecture: str, weights: Arrays) -> None:
        self.architecture, self.weights = architecture, weights
        self._sessions: dict[tuple[int, int], _Session] = {}

    @classmethod
    def from_arrays(cls, architecture: str, arrays: Arrays) -> Self:
        """Takes the weights that the architecture needs from those of a file, and checks them."""
        shapes = weight_shapes(architecture).items()
        return cls(architecture, {n: archive.take(arrays, n, stored_type(s), s) for n, s in shapes})

    def __reduce__(self) -> tuple[type, tuple[str, Arrays]]:
        return Network, (self.architecture, self.weights)

    def run(self, threads: int, **inputs: NDArray[Any]) -> list[NDArray[np.float32]]:
        try:
            with shutdown.foreign_call():
                return self._session(threads).inference.run(None, inputs)
        except Exception as error:
            if "alloc" in str(error):  # its errors carry their cause only as text
                raise MemoryError("not enough memory to run the network") from error
            raise

    def _session(self, threads: int) -> _Session:
        key = (os.getpid(), threads)
        session = self._sessions.get(key)
        if session is None:
            if len(self._sessions) >= _MAX_SESSIONS:
                self._sessions = {}
            session = self._sessions.setdefault(
                key, _Session(self.architecture, self.weights, threads)
            )
        return session
