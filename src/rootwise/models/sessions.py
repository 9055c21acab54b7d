"""Opens a model in ONNX Runtime."""

from typing import Any


def open_session(model: str | bytes) -> Any:
    """`model` is a file's path, or a serialised graph."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Short texts run faster on one thread than on several.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
