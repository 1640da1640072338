"""Rank with two small ONNX models. This needs the `semantic` extra."""
