"""The colours of the widget and its pages. Text stays readable, by WCAG's measure, whatever the brand."""

READABLE = 4.5
WHITE, BLACK = "#ffffff", "#000000"
# Each variable's value on a light page, and on a dark one.
FIXED = {
    "surface": ("#fff", "#17191d"),
    "raised": ("#fff", "#1e2126"),
    "soft": ("#f1f3f5", "#282c33"),
    "line": ("#dfe3e8", "#363b44"),
    "edge": ("#868e99", "#79818d"),
    "text": ("#16191d", "#eef0f3"),
    "muted": ("#5a6370", "#a6aebb"),
    "good": ("#13703a", "#6fdc98"),
    "warn": ("#7a3d00", "#ffd699"),
    "warn-soft": ("#fff3dc", "#3a2c14"),
}
LIGHT_SURFACE, DARK_SURFACE = FIXED["soft"]  # where coloured text has the least contrast


def declare_colours(brand: str) -> dict[str, str]:
    """CSS declarations: "light" sets every variable, and "dark" those that then change."""
    shades = palette(brand)
    pairs = FIXED | {"ink": (shades.pop("ink-light"), shades.pop("ink-dark"))}
    light = shades | {name: pair[0] for name, pair in pairs.items()}
    dark = {name: pair[1] for name, pair in pairs.items()}
    return {
        scheme: "".join(f"--{name}:{value};" for name, value in values.items())
        for scheme, values in [("light", light), ("dark", dark)]
    }


def palette(brand: str) -> dict[str, str]:
    """The colours that follow from the brand's. One of black and white is readable on any colour."""
    return {
        "brand": brand,
        "on-brand": WHITE if contrast(brand, WHITE) >= READABLE else BLACK,
        "ink-light": _readable(brand, on=LIGHT_SURFACE, towards=BLACK),
        "ink-dark": _readable(brand, on=DARK_SURFACE, towards=WHITE),
    }


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted([_luminance(one), _luminance(other)])
    return (lighter + 0.05) / (darker + 0.05)


def _readable(colour: str, *, on: str, towards: str) -> str:
    shades = (_mix(colour, towards, step / 20) for step in range(21))
    return next(shade for shade in shades if contrast(shade, on) >= READABLE + 1)


def _mix(colour: str, other: str, share: float) -> str:
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


def _luminance(colour: str) -> float:
    parts = (part / 255 for part in bytes.fromhex(colour[1:]))
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
