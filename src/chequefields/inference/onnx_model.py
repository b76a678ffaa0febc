"""The onnxruntime session wrapper. No other module imports onnxruntime."""

import ctypes
import os
import weakref
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from chequefields.errors import InputError
from chequefields.geometry import FloatArray
from chequefields.system import get_cpu_count

_DEFAULT_MAX_THREADS = 4
"""Each session has its own thread pool, and runs for only a few milliseconds."""


@cache
def _import_onnxruntime() -> Any:
    # Telemetry starts with the import. Older Windows builds ignore the variable and need the call.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


class OnnxModel:
    """One ONNX file, run on the CPU with `threads` intra-op threads. Calls are thread-safe."""

    def __init__(self, path: Path, threads: int | None) -> None:
        # By default onnxruntime pins a thread to each core, even those outside this process's affinity.
        self._thread_count = threads or min(get_cpu_count(), _DEFAULT_MAX_THREADS)
        try:
            self._content = path.read_bytes()
            self._session: Any = self._create_session()
        except Exception as error:  # onnxruntime's errors share no base class.
            raise InputError(f"{path} cannot be loaded as a network: {error}") from error
        self._input_names = [node.name for node in self._session.get_inputs()]
        self.output_count = len(self._session.get_outputs())
        if self._thread_count > 1:
            _multithreaded_models.add(self)

    def _create_session(self) -> Any:
        onnxruntime = _import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._thread_count
        options.log_severity_level = 3
        # One session's threads must not spin while the next session runs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        return onnxruntime.InferenceSession(self._content, options, ["CPUExecutionProvider"])

    def __call__(self, image: FloatArray, *other_inputs: np.ndarray) -> list[FloatArray]:
        """Run the network on `image` [height, width], which is passed as [1, 1, height, width]."""
        inputs = dict(zip(self._input_names, (image[None, None], *other_inputs), strict=True))
        if self._session is None:
            self._session = self._create_session()
        return list(self._session.run(None, inputs))


_multithreaded_models: weakref.WeakSet[OnnxModel] = weakref.WeakSet()


def _abandon_inherited_sessions() -> None:
    """A forked child has none of a session's threads, so the destructor would wait for them forever."""
    for model in _multithreaded_models:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(model._session))
        model._session = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_inherited_sessions)
