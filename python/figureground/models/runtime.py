"""Runs the cue network on ONNX Runtime.

The graph is part of the package and holds no weights. A model file holds only weights, so it can
neither choose operators nor make the runtime open a file.
"""

import ctypes
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground.models.base import Arrays

GRAPH = Path(__file__).with_name("network.onnx")
WEIGHT_SHAPES = GRAPH.with_suffix(".json")
STRIDE = 32  # the graph takes sides that are multiples of this
_MAX_SESSIONS = 4


def weight_shapes() -> dict[str, tuple[int, ...]]:
    return {name: tuple(shape) for name, shape in json.loads(WEIGHT_SHAPES.read_text()).items()}


class _Session:
    def __init__(self, weights: Arrays, threads: int) -> None:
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
            GRAPH.read_bytes(),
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

    def __init__(self, weights: Arrays) -> None:
        self.weights = weights
        self._sessions: dict[tuple[int, int], _Session] = {}

    def __reduce__(self) -> tuple[type, tuple[Arrays]]:
        return Network, (self.weights,)

    def run(self, rgb: NDArray[np.uint8], threads: int) -> list[NDArray[np.float32]]:
        """Contours at full size; then normals, ownership and figure at half size, channels last."""
        padding = [(0, -side % STRIDE) for side in rgb.shape[:2]]
        image = np.pad(rgb, [*padding, (0, 0)], "edge")
        try:
            return self._session(threads).inference.run(None, {"image": image})
        except Exception as error:
            if "alloc" in str(error):  # its errors carry their cause only as text
                raise MemoryError("not enough memory to run the cue network") from error
            raise

    def _session(self, threads: int) -> _Session:
        key = (os.getpid(), threads)
        session = self._sessions.get(key)
        if session is None:
            if len(self._sessions) >= _MAX_SESSIONS:
                self._sessions = {}
            session = self._sessions.setdefault(key, _Session(self.weights, threads))
        return session
