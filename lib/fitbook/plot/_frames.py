"""Figures with a slider, which need no kernel and no network once they are drawn."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from html import escape
from io import BytesIO
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from fitbook.errors import check_limit

_MAX_FRAMES = 60
_SHOW_FRAME = (
    "const frames = this.closest('.fitbook-slider').querySelectorAll('img');"
    "frames.forEach((frame, i) => frame.style.display = i == this.value ? 'block' : 'none');"
    "const text = frames[this.value].dataset.value;"
    "this.nextElementSibling.textContent = text; this.setAttribute('aria-valuetext', text);"
)


@dataclass(frozen=True, repr=False)
class Slider:
    html: str

    def __repr__(self) -> str:
        return "A figure with a slider, shown in a notebook or a web page."

    def _repr_html_(self) -> str:
        return self.html


def slider(
    draw: Callable[[Any], Figure | Axes],
    values: Iterable[Any],
    *,
    label: str,
    alt: str,
    fmt: str = "{:g}",
    start: int = 0,
) -> Slider:
    """Draw a figure for each value, and switch between them with a range input.

    Parameters
    ----------
    draw
        Draws a new figure for one value, and returns it or one of its Axes. Keep the size and
        the axis limits fixed, so that only the data move.
    values
        The slider's stops, at most 60.
    label
        What the slider sets.
    alt
        What the figure shows, for readers who cannot see it.
    fmt
        How a value is written beside the slider.
    start
        The position of the value that is shown first.

    Returns
    -------
    Slider
        The figures and the control, as HTML that is shown when it ends a notebook's cell.

    Examples
    --------
    >>> fit = fb.train("medv ~ rm + lstat", fb.load("Boston"))
    >>> figure = fb.plot.slider(
    ...     lambda cp: fb.plot.partition(fit, cp=cp),
    ...     [0.1, 0.01],
    ...     label="cp",
    ...     alt="The regions multiply as cp falls.",
    ... )
    """
    values = list(values)
    check_limit("frames", len(values), _MAX_FRAMES, "Use fewer values.")
    if not 0 <= start < len(values):
        raise ValueError(f"start must be a position among the {len(values)} values, not {start}.")
    texts = [escape(fmt.format(value)) for value in values]
    images = "".join(
        f'<img src="{_as_data_url(draw(value))}" alt="{escape(f"{alt} {label}:")} {text}." '
        f'data-value="{text}" '
        f'style="display:{"block" if at == start else "none"};max-width:100%;margin:auto">'
        for at, (value, text) in enumerate(zip(values, texts, strict=True))
    )
    return Slider(
        f'<div class="fitbook-slider tex2jax_ignore mathjax_ignore">{images}'
        '<label style="display:flex;gap:.8em;align-items:center;justify-content:center;'
        f'padding:.6em"><span>{escape(label)}</span>'
        f'<input type="range" min="0" max="{len(values) - 1}" value="{start}" autocomplete="off" '
        f'aria-label="{escape(label)}" aria-valuetext="{texts[start]}" oninput="{_SHOW_FRAME}" '
        # Keeps JupyterLab from taking the arrow keys for its own commands.
        'data-lm-suppress-shortcuts="true" '
        'style="flex:1;min-width:4em;max-width:22em">'
        f'<span style="min-width:{max(map(len, texts))}ch">{texts[start]}</span></label></div>'
    )


def _as_data_url(drawn: Figure | Axes) -> str:
    figure: Any = drawn.get_figure(root=True)
    # savefig would draw the figure twice: once for the layout, and once for the pixels.
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    plt.close(figure)
    full, small = Image.frombytes("RGBA", size, pixels).convert("RGB"), BytesIO()
    # A palette makes a frame about a third of the size, with no visible loss in a plot.
    full.quantize(256, Image.Quantize.MAXCOVERAGE).save(small, "png")
    return f"data:image/png;base64,{b64encode(small.getvalue()).decode()}"
