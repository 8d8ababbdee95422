"""Reading a bzip2 file from the middle, so that tasks can share one dump.

A bzip2 stream is a row of independent blocks, each starting with a 48-bit mark at any bit offset.
A block between a header and an end mark is a stream of its own.
"""

import bz2
from collections.abc import Iterator
from itertools import pairwise
from typing import IO

BLOCK_MARK = 0x314159265359
END_MARK = 0x177245385090
WINDOW = 2**21  # more than two blocks of the largest size, 900 kB


def read_blocks(stream: IO[bytes], start: int) -> Iterator[tuple[int, bytes]]:
    """Yield the offset and the decompressed bytes of each block that begins at or after `start`."""
    while True:
        stream.seek(start)
        window = stream.read(WINDOW)
        marks = sorted([*_find(window, BLOCK_MARK), *_find(window, END_MARK)])
        for (bit, mark), (following, _) in pairwise(marks):
            if mark == BLOCK_MARK:
                yield start + bit // 8, _decompress(window, bit, following)
        if len(window) < WINDOW:
            if marks and marks[-1][1] == BLOCK_MARK:
                raise EOFError
            return
        if len(marks) < 2:
            raise OSError("Invalid data stream")
        start += marks[-1][0] // 8


def _bits(data: bytes, start: int, stop: int) -> int:
    covering = data[start // 8 : (stop + 7) // 8]
    return (int.from_bytes(covering, "big") >> (-stop % 8)) & ((1 << (stop - start)) - 1)


def _find(data: bytes, mark: int) -> Iterator[tuple[int, int]]:
    for shift in range(8):
        whole_bytes = (mark << (8 - shift)).to_bytes(7, "big")[1:6]
        at = 0
        while (at := data.find(whole_bytes, at + 1)) > 0:
            bit = 8 * (at - 1) + shift
            if _bits(data, bit, bit + 48) == mark and _plausible(data, bit + 80, mark):
                yield bit, mark


def _plausible(data: bytes, bit: int, mark: int) -> bool:
    """Check what follows a mark and its checksum: one large dump in 1,000 has a chance mark."""
    if mark == BLOCK_MARK:
        return _bits(data, bit, bit + 25) < 900_000 or bit + 25 > 8 * len(data)
    return b"BZh".startswith(data[(bit + 7) // 8 :][:3])


def _decompress(data: bytes, start: int, stop: int) -> bytes:
    checksum = _bits(data, start + 48, start + 80)  # a lone block's is also its stream's
    stream = (_bits(data, start, stop) << 48 | END_MARK) << 32 | checksum
    length = stop - start + 80
    padded = (stream << (-length % 8)).to_bytes((length + 7) // 8, "big")
    try:
        return bz2.decompress(b"BZh9" + padded)
    except ValueError as error:
        raise OSError("Invalid data stream") from error
