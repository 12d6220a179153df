"""SVG charts of speeds on a logarithmic scale."""

import math
from html import escape

# GB/s by workload, then by engine.
Speeds = dict[str, dict[str, float]]

WIDTH, LEFT, RIGHT, TOP = 820, 130, 770, 76
# Colour and outline, so that engines differ in print and to colour-blind readers too.
DISC, SQUARE = "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0", "m-4-4h8v8h-8z"
STYLES = {
    "auto": ("#111111", "m-8 0a8 8 0 1 0 16 0a8 8 0 1 0-16 0m1.5 0a6.5 6.5 0 1 1 13 0a6.5 6.5 0 1 1-13 0"),
    "ac": ("#0072b2", SQUARE),
    "pfac": ("#e69f00", "m0-5l5 9h-10z"),
    "filter": ("#009e73", DISC),
    "block-row": ("#cc79a7", "m0-5l5 5-5 5-5-5z"),
    "read-only": ("#888888", "m-1-9h2v18h-2z"),
    "hyperscan": ("#d55e00", "m0 5l5-9h-10z"),
    "hyperscan-rows": ("#cc79a7", "m0-5l5 5-5 5-5-5z"),
}


class LogScale:
    def __init__(self, table: Speeds, start: float, end: float) -> None:
        values = [value for row in table.values() for value in row.values()]
        steps = [digit * 10.0**power for power in range(-5, 6) for digit in (1, 2, 5)]
        self.low = max(step for step in steps if step < min(values))
        self.high = min(step for step in steps if step > max(values))
        self.ticks = [step for step in steps if self.low <= step <= self.high]
        self.start, self.end = start, end

    def __call__(self, value: float) -> float:
        return self.start + (self.end - self.start) * math.log(value / self.low, self.high / self.low)


def text(x: float, y: float, words: str, anchor: str = "middle", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{extra}>{escape(words)}</text>'


def line(points: list[tuple[float, float]], colour: str = "#e4e4e4") -> str:
    return f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" fill="none" stroke="{colour}"/>'


def mark(x: float, y: float, engine: str) -> str:
    colour, outline = STYLES[engine]
    return f'<path d="M{x:.1f} {y:.1f}{outline}" fill="{colour}"/>'


def engines_of(table: Speeds) -> list[str]:
    return [engine for engine in STYLES if any(engine in row for row in table.values())]


def document(title: str, table: Speeds, height: float, parts: list[str]) -> str:
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" role="img" '
        'font-family="sans-serif" font-size="13" fill="#222222">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        text(LEFT, 26, title, "start", ' font-size="16" font-weight="bold"'),
    ]
    x = LEFT + 8
    for engine in engines_of(table):
        head += [mark(x, 51, engine), text(x + 13, 55, engine, "start")]
        x += 42 + 7 * len(engine)
    return "\n".join([*head, *parts, "</svg>\n"])


def dot_chart(title: str, table: Speeds) -> str:
    """A line for each workload, with the speed of `auto` written at its end."""
    bottom = TOP + 26 * len(table)
    scale = LogScale(table, LEFT, RIGHT - 20)
    parts = [text(WIDTH - 16, TOP - 4, "auto", "end")] if "auto" in engines_of(table) else []
    for tick in scale.ticks:
        parts += [line([(scale(tick), TOP), (scale(tick), bottom)]), text(scale(tick), bottom + 18, f"{tick:,g}")]
    for index, (name, row) in enumerate(table.items()):
        y = TOP + 26 * index + 13
        parts += [line([(LEFT, y), (scale.end, y)]), text(LEFT - 10, y + 4, name, "end")]
        parts += [mark(scale(speed), y, engine) for engine, speed in row.items()]
        if speed := row.get("auto", 0):
            parts.append(text(WIDTH - 16, y + 4, f"{speed:,.{0 if speed >= 100 else 1 if speed >= 10 else 2}f}", "end"))
    return document(title, table, bottom + 32, parts)


def line_chart(title: str, axis: str, table: Speeds) -> str:
    """A line for each engine, across workloads that are evenly spaced and named by what is swept."""
    bottom = TOP + 260
    scale = LogScale(table, bottom, TOP)
    places = {name: LEFT + (RIGHT - LEFT) * (index + 0.5) / len(table) for index, name in enumerate(table)}
    parts = [text((LEFT + RIGHT) / 2, bottom + 42, axis)]
    for tick in scale.ticks:
        y = scale(tick)
        parts += [line([(LEFT, y), (RIGHT, y)]), text(LEFT - 10, y + 4, f"{tick:,g}", "end")]
    parts += [text(x, bottom + 20, name) for name, x in places.items()]
    for engine in engines_of(table):
        points = [(places[name], scale(row[engine])) for name, row in table.items() if engine in row]
        parts += [line(points, STYLES[engine][0]), *(mark(x, y, engine) for x, y in points)]
    return document(title, table, bottom + 56, parts)
