"""Measure a change: its lines, its files and its risk score."""

from __future__ import annotations

import math

from pdks_covenant.gates.matching import matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def weight_of(path: str, weights: list[list[Any]]) -> float:
    return float(next((weight for regex, weight in weights if matching([regex], [path])), 1))


def risk_of(path: str, lines: int, weights: list[list[Any]]) -> float:
    return weight_of(path, weights) * math.log2(1 + lines)


def measures(lines_by_path: dict[str, int], scope: list[str], weights: list[list[Any]]) -> dict[str, int]:
    paths = matching(scope, lines_by_path)
    return {
        "changed_lines": sum(lines_by_path[path] for path in paths),
        "changed_files": len(paths),
        "risk_score": math.floor(sum(risk_of(path, lines_by_path[path], weights) for path in paths) + 0.5),
    }
