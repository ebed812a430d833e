"""Keeps text readable on and beside whatever colour a shop picks, by WCAG's measure."""

READABLE = 4.5
WHITE, BLACK = "#ffffff", "#000000"
# Of the surfaces in widget.css, those that leave coloured text the least contrast.
LIGHT_SURFACE, DARK_SURFACE = "#f1f3f5", "#282c33"


def palette(brand: str) -> dict[str, str]:
    """CSS variables. One of black and white is readable on any colour."""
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
