"""Turn a terminal's text, as `tmux capture-pane -e -p` prints it, into a PNG."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path

WIDTH, HEIGHT, MARGIN = 10, 20, 12
PAPER, INK = "#14171d", "#d8dee9"
# Terminals draw these themselves, so that they meet their neighbours.
STROKES = {
    "─": "M0 10H10",
    "│": "M5 0V20",
    "╭": "M10 10Q5 10 5 15V20",
    "╮": "M0 10Q5 10 5 15V20",
    "╰": "M10 10Q5 10 5 5V0",
    "╯": "M0 10Q5 10 5 5V0",
}
BRAILLE_DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]


@dataclass(frozen=True)
class Pen:
    ink: str = INK
    paper: str = PAPER
    bold: bool = False

    def after(self, parameters: str) -> Pen:
        """Follows the escapes for bold and for 24-bit colours."""
        pen, codes = self, (int(code or 0) for code in parameters.split(";"))
        for code in codes:
            if code in (38, 48) and next(codes) == 2:
                colour = f"#{next(codes):02x}{next(codes):02x}{next(codes):02x}"
                pen = replace(pen, ink=colour) if code == 38 else replace(pen, paper=colour)
            elif code in (1, 22):
                pen = replace(pen, bold=code == 1)
            else:
                pen = {0: Pen(), 39: replace(pen, ink=INK), 49: replace(pen, paper=PAPER)}.get(code, pen)
        return pen


def shapes(symbol: str, pen: Pen) -> Iterator[str]:
    if pen.paper != PAPER:
        yield f'<rect width="{WIDTH}" height="{HEIGHT}" fill="{pen.paper}"/>'
    if symbol in STROKES:
        yield f'<path d="{STROKES[symbol]}" fill="none" stroke="{pen.ink}" stroke-width="1.3"/>'
    elif "⠀" <= symbol <= "⣿":
        for bit, (column, row) in enumerate(BRAILLE_DOTS):
            if ord(symbol) >> bit & 1:
                yield f'<circle cx="{2.5 + 5 * column}" cy="{2.5 + 5 * row}" r="1.7" fill="{pen.ink}"/>'
    elif symbol != " ":
        weight = "bold" if pen.bold else "normal"
        yield f'<text x="5" y="15.5" fill="{pen.ink}" font-weight="{weight}">{escape(symbol)}</text>'


def save(text: str, columns: int, path: Path) -> None:
    rows, pen, cells = text.splitlines(), Pen(), []
    for y, row in enumerate(rows):
        x = 0
        for parameters, symbol in re.findall(r"\x1b\[([\d;]*)m|(.)", row):
            if not symbol:
                pen = pen.after(parameters)
                continue
            corner = f"{MARGIN + x * WIDTH} {MARGIN + y * HEIGHT}"
            cells.append(f'<g transform="translate({corner})">{"".join(shapes(symbol, pen))}</g>')
            x += 1
    size = f'width="{columns * WIDTH + 2 * MARGIN}" height="{len(rows) * HEIGHT + 2 * MARGIN}"'
    font = 'font-family="DejaVu Sans Mono" font-size="16" text-anchor="middle"'
    paper = f'<rect {size} rx="10" fill="{PAPER}"/>'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>{paper}{"".join(cells)}</svg>'
    subprocess.run(["rsvg-convert", "--output", path], input=svg.encode(), check=True)
