"""A dot plot of seconds, on a logarithmic scale, as SVG."""

import math
from html import escape

COLOURS = ["#0b6bcb", "#d1495b", "#edae49", "#66a182"]
WIDTH, LEFT, RIGHT, TOP, ROW = 760, 140, 30, 50, 26


def dot_plot(rows: dict[str, dict[str, float]], unit: str) -> str:
    """A row for each key, and in it a dot for each tool."""
    tools = list(next(iter(rows.values())))
    powers = [math.log10(seconds) for row in rows.values() for seconds in row.values()]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1
    bottom = TOP + ROW * len(rows)

    def x(power: float) -> float:
        return round(LEFT + (power - low) / (high - low) * (WIDTH - LEFT - RIGHT), 1)

    parts = [f'<rect width="{WIDTH}" height="{bottom + 50}" fill="white"/>']
    for power in range(low, high + 1):
        parts.append(f'<path d="M{x(power)} {TOP - 8}V{bottom}" stroke="#ccc"/>')
        parts.append(f'<text x="{x(power)}" y="{bottom + 16}" text-anchor="middle">{10.0**power:g}</text>')
    parts.append(f'<text x="{x((low + high) / 2)}" y="{bottom + 38}" text-anchor="middle">{escape(unit)}</text>')
    for index, (tool, colour) in enumerate(zip(tools, COLOURS)):
        parts.append(f'<circle cx="{LEFT + 150 * index}" cy="20" r="6" fill="{colour}"/>')
        parts.append(f'<text x="{LEFT + 150 * index + 12}" y="24">{escape(tool)}</text>')
    for index, (name, row) in enumerate(rows.items()):
        y = TOP + ROW * index + ROW // 2
        parts.append(f'<text x="{LEFT - 14}" y="{y + 4}" text-anchor="end">{escape(name)}</text>')
        parts.append(f'<path d="M{LEFT} {y}H{WIDTH - RIGHT}" stroke="#eee"/>')
        for tool, colour in reversed(list(zip(tools, COLOURS))):
            parts.append(f'<circle cx="{x(math.log10(row[tool]))}" cy="{y}" r="6" fill="{colour}"/>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 50}" font-family="sans-serif" font-size="13">'
    return "\n".join([head, *parts, "</svg>\n"])
