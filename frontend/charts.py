"""Coordinates for the SVG charts in templates. Each is drawn in a square of 100 by 100, stretched to fit."""

from collections.abc import Iterable, Sequence


def line(points: Iterable[Sequence[float]], top: float = 1) -> str:
    """For pairs of a share of the width and a value from 0 to `top`."""
    return " ".join(f"{100 * across:.1f},{100 - 100 * value / (top or 1):.1f}" for across, value in points)


def hue(index: int) -> int:
    """Neighboring indexes get hues far apart."""
    return round(index * 137.5) % 360


def bar(index: int, count: int, share: float) -> tuple[str, str, str, str]:
    """Its left, top, width and height."""
    step = 100 / count
    return f"{step * (index + 0.1):.2f}", f"{100 - 100 * share:.1f}", f"{step * 0.8:.2f}", f"{100 * share:.1f}"
