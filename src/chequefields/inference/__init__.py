"""Model directories, ONNX sessions and input preprocessing."""
