"""Speed and memory, beside the peers in the same run: `python -m benchmarks --help`."""

import chequefields.inference.onnx_model  # noqa: F401 (disables telemetry before a peer imports onnxruntime)
