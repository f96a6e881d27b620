"""The template engine, and pictures in the forms that a page can hold."""

import base64
import io
import math
from functools import cache

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from gingham.checks import counted
from gingham.views.lines import set_title, shortened


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("gingham.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for function in (counted, dots, number, png, polyline, set_title, shortened):
        environment.filters[function.__name__] = function
    return environment


def png(colors: np.ndarray) -> str:
    """An image of a pixel per cell, as an address that holds it."""
    file = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(colors)).save(file, "png", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def polyline(heights: np.ndarray, positions: np.ndarray) -> str:
    """SVG points, in whole units. A line runs straight across missing values."""
    points = np.column_stack([positions, heights])[~np.isnan(heights)]
    return " ".join(map(str, points.round().astype(int).ravel().tolist()))


def dots(heights: np.ndarray, positions: np.ndarray) -> str:
    """An SVG path of lines without length, which round caps turn into dots."""
    return "".join(
        f"M{x:.0f} {y:.0f}h0" for x, y in zip(positions.tolist(), heights.tolist(), strict=True)
    )


def number(value: float, digits: int = 3) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.{digits}g}"
