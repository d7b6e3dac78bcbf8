"""The exported ExtRes VAEs, on ONNX Runtime."""
