"""Ranking with two small ONNX models. Needs the `semantic` extra."""
