"""Decompress what is there of a stream that may be cut off."""

import bz2
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

from vg3d_core.replay.bags.records import CutOff

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
PIECE_BYTES = 1 << 16
_DECOMPRESSORS: dict[str, Any] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "zstd": zstd.ZstdDecompressor,
}


def decompressed(pieces: Iterable[bytes], method: str) -> Iterator[bytes]:
    """Raises CutOff, after all that could be read, if the stream is damaged or unfinished."""
    if method in ("", "none"):
        yield from pieces
        return
    if method not in _DECOMPRESSORS:
        raise CutOff(f"it has the unknown compression {method[:20]!r}")
    decompressor = _DECOMPRESSORS[method]()
    for piece in pieces:
        while piece:
            if decompressor.eof:
                decompressor = _DECOMPRESSORS[method]()
            try:
                yield decompressor.decompress(piece)
            except (OSError, RuntimeError, zstd.ZstdError) as error:
                raise CutOff("its compressed data is damaged") from error
            piece = decompressor.unused_data if decompressor.eof else b""
    if not decompressor.eof:
        raise CutOff("it ends inside its compressed data")


def readable_part(data: bytes, method: str) -> tuple[bytes, CutOff | None]:
    """A chunk's content as far as it goes, and what stopped it."""
    parts = []
    try:
        for part in decompressed((data[at : at + PIECE_BYTES] for at in range(0, len(data), PIECE_BYTES)), method):
            parts.append(part)
    except CutOff as error:
        return b"".join(parts), error
    return b"".join(parts), None
