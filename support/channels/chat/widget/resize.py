"""Redraws a picture as a small JPEG, in a process that is ended if it takes too much.

A few kilobytes can ask a decoder for minutes or gigabytes, and only the system can stop it midway.
The process runs this file, so it imports nothing of ours, and starts in a moment.
"""

import resource
import signal
import subprocess
import sys
from io import BytesIO

from PIL import Image, ImageOps

# A JPEG decodes scaled. HEIF is the format of a .heic file.
MAX_PIXELS = {"JPEG": 65_000_000, "PNG": 17_000_000, "WEBP": 17_000_000, "HEIF": 25_000_000}
MAX_LENGTH = 65_535  # of either side, as in a JPEG
STORED_SIDE = 1600

CPU_SECONDS = 3
WAIT_SECONDS = 20  # a busy machine gives it only a share of each second
MEMORY = 320 * 2**20

UNREADABLE, TOO_MANY_PIXELS, TOO_DEMANDING = 10, 11, 12  # exit statuses


class BadPicture(Exception):
    def __init__(self, cause: int) -> None:
        self.cause = cause


def redraw(picture: bytes) -> bytes:
    """Returns the picture upright, on white, with no metadata. Raises `BadPicture`."""
    command = [sys.executable, "-P", __file__]
    try:
        done = subprocess.run(command, input=picture, capture_output=True, timeout=WAIT_SECONDS)
    except subprocess.TimeoutExpired:
        raise BadPicture(TOO_DEMANDING) from None
    if done.returncode in (UNREADABLE, TOO_MANY_PIXELS, TOO_DEMANDING):
        raise BadPicture(done.returncode)
    if done.returncode < 0:  # killed at the limit on time, or the decoder crashed
        raise BadPicture(TOO_DEMANDING if done.returncode == -signal.SIGKILL else UNREADABLE)
    if done.returncode:
        raise RuntimeError(f"The photo decoder did not start: {done.stderr.decode()}")
    return done.stdout


def _main() -> int:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if sys.platform == "linux":  # macOS refuses this limit
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    try:
        sys.stdout.buffer.write(_draw(sys.stdin.buffer.read()))
    except Image.DecompressionBombError:
        return TOO_MANY_PIXELS
    except MemoryError:
        return TOO_DEMANDING
    except Exception:  # a damaged file can make a decoder raise nearly anything
        return UNREADABLE
    return 0


def _draw(picture: bytes) -> bytes:
    with _open(picture) as image:
        # Phones write MPO, which is a JPEG with further frames.
        most = MAX_PIXELS.get(image.format or "", MAX_PIXELS["JPEG"])
        if image.width * image.height > most or max(image.size) > MAX_LENGTH:
            raise Image.DecompressionBombError
        upright = ImageOps.exif_transpose(_shrink(image)).convert("RGBA")
    pixels = Image.new("RGB", upright.size, "white")
    pixels.paste(upright, mask=upright)
    pixels.save(jpeg := BytesIO(), "JPEG", quality=85)
    return jpeg.getvalue()


def _open(picture: bytes) -> Image.Image:
    if picture[4:8] != b"ftyp":
        return Image.open(BytesIO(picture), formats=["JPEG", "PNG", "WEBP"])
    # Only now, because its libraries take memory that the largest of the other kinds need.
    from pillow_heif import register_heif_opener

    # Each further thread would reserve memory of its own.
    register_heif_opener(decode_threads=0, thumbnails=False, depth_images=False, aux_images=False)
    return Image.open(BytesIO(picture), formats=["HEIF"])


def _shrink(image: Image.Image) -> Image.Image:
    """Not `thumbnail`, which rounds a thin strip down to nothing."""
    scale = min(STORED_SIDE / max(image.size), 1)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    samples = image.width * image.height * len(image.getbands())
    image.draft(None, size)
    try:
        return image.resize(size, reducing_gap=2)
    except OSError as error:
        # A progressive JPEG is held whole, at two bytes a sample. Without room, it reads as damaged.
        if image.info.get("progressive") and 2 * samples > MEMORY * 0.75:
            raise MemoryError from error
        raise


if __name__ == "__main__":
    sys.exit(_main())
