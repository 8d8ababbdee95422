"""The steps of training on an NVIDIA GPU, through CuPy.

The card holds the codebook, and one block or shard at a time, so a corpus of any size streams
through it. Its search is always exact.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from spatialspark.errors import UserError
from spatialspark.som.block import UNPLACED, Postings, Rows
from spatialspark.som.codebook import Codebook, Layout
from spatialspark.som.neighbourhood import Neighbourhood
from spatialspark.som.ranking import weigh
from spatialspark.som.search import Matches
from spatialspark.som.simd import SIDE, TILE
from spatialspark.som.update import Means

SOURCE = Path(__file__).with_suffix(".cu")
THREADS_PER_BLOCK = 256
CHUNK_VALUES = 2**26

_turn = Lock()  # threads take turns, so that the card holds one task's arrays
_resident: dict[tuple[int, ...], tuple[Codebook, list[Any]]] = {}  # the one codebook on a card


@dataclass(frozen=True)
class Gpu:
    """The twin of `Cpu`. `ordinal` names the card, from inside the task that uses it."""

    ordinal: Callable[[], int] = int

    def check(self, _: object = None) -> None:
        with self._card():
            pass

    def best_cells(
        self, codebook: Codebook, rows: Rows, weights: np.ndarray,
        chosen: np.ndarray | None = None, previous: np.ndarray | None = None,
    ) -> Matches:  # fmt: skip
        entries, squares = weigh(rows, weights, chosen)
        count, tiles = len(squares), codebook.layout.fine_tiles
        with self._card() as cp:
            best = cp.zeros((count, 2), np.uint64)
            arrays = *_on_card(cp, codebook), *map(cp.asarray, entries), best
            _launch(cp, "search", count * tiles * SIDE, count, len(weights), *arrays)
            keys = cp.asnumpy(best)
        cells = (~keys).astype(np.uint32).view(np.int32)  # a key of zero gives UNPLACED
        bits = (keys[:, 0] >> np.uint64(32)).astype(np.uint32)
        scores = np.where(bits >> 31, bits & 0x7FFFFFFF, ~bits).view(np.float32)
        return Matches(cells[:, 0], cells[:, 1], codebook.errors(scores, squares))

    def count_by_cell(
        self, blocks: Sequence[tuple[Postings, np.ndarray]], words: slice, cells: int
    ) -> csr_array:
        lengths, homes, values = [], [], []
        for postings, own_cells in blocks:  # joined here, as a launch for each would cost more
            indptr = postings.indptr[words.start : words.stop + 1]
            lengths.append(np.diff(indptr))
            homes.append(own_cells.take(postings.rows[indptr[0] : indptr[-1]]))
            values.append(postings.values[indptr[0] : indptr[-1]])
        shape = (words.stop - words.start, cells)
        with self._card() as cp:
            home, value = (cp.asarray(np.concatenate(parts)) for parts in (homes, values))
            placed = cp.flatnonzero(home != UNPLACED)
            if not len(placed):
                return csr_array(shape, dtype=np.float32)
            ends = cp.asarray(np.concatenate(lengths).cumsum())
            word = cp.searchsorted(ends, placed, side="right") % shape[0]
            amounts = value[placed].astype(np.float64) if len(value) else None
            counts = cp.bincount(word * cells + home[placed], amounts, shape[0] * cells)
            return _sparse(cp, counts.reshape(shape).astype(np.float32))

    def write_means(
        self, layout: Layout, table: np.ndarray, words: slice, weights: np.ndarray, means: Means
    ) -> np.ndarray:
        assert len(layout.planes) == 1
        with self._card() as cp:
            squares = cp.zeros(layout.labels.size)
            for rows, values in _smoothed(cp, means.counts, means.neighbourhood):
                chunk = slice(words.start + rows.start, words.start + rows.stop)
                if means.kept:
                    values[:, cp.asarray(means.unreached)] = cp.asarray(means.kept(chunk).T)
                halves = cp.zeros((len(values), layout.labels.size), np.float16)
                halves[:, cp.asarray(layout.places)] = values * cp.asarray(means.scale, np.float32)
                squares += cp.asarray(weights[chunk]) @ halves.astype(np.float32) ** 2
                tiles = cp.ascontiguousarray(halves.reshape(len(values), -1, TILE).swapaxes(0, 1))
                table[:, chunk] = cp.asnumpy(tiles).view(np.uint16)
            return np.asarray(cp.asnumpy(squares).reshape(-1, TILE))

    def peak_cells(
        self, counts: csr_array, totals: np.ndarray, smoothing: Neighbourhood, most: int
    ) -> csr_array:
        parts = []
        with self._card() as cp:
            scale = cp.asarray(smoothing.reciprocal(totals))
            for _, values in _smoothed(cp, counts, smoothing):
                values *= scale
                least = cp.sort(values, axis=1)[:, -min(most, values.shape[1])][:, None]
                above, tied = values > least, (values == least) & (values > 0)
                room = most - above.sum(axis=1, keepdims=True)
                parts.append(_sparse(cp, above | (tied & (tied.cumsum(axis=1) <= room))))
        return vstack(parts)

    @contextmanager
    def _card(self) -> Iterator[Any]:
        """Yield CuPy, with this task's card selected."""
        ordinal = self.ordinal()
        try:
            import cupy

            found = cupy.cuda.runtime.getDeviceCount()
        except (ImportError, RuntimeError):
            found = 0
        if ordinal >= found:
            raise UserError(
                f"GPU {ordinal} was asked for, but CuPy finds {found}. Install spatialspark[gpu] "
                "and NVIDIA's driver, or set the map's device to cpu."
            )
        with _turn, cupy.cuda.Device(ordinal):
            yield cupy


def _on_card(cp: Any, codebook: Codebook) -> list[Any]:
    """Copy a codebook once for all blocks. Holding the original keeps its ids from being reused.

    A later codebook may be written over the same table, but always has new squares.
    """
    key = id(codebook.table), id(codebook.squares), cp.cuda.Device().id
    if key not in _resident:
        _resident.clear()
        parts = codebook.table, codebook.scale, codebook.bias, codebook.layout.labels
        _resident[key] = (
            codebook,
            [cp.asarray(part[: codebook.layout.fine_tiles]) for part in parts],
        )
    return _resident[key][1]


def _smoothed(cp: Any, counts: csr_array, by: Neighbourhood) -> Iterator[tuple[slice, Any]]:
    """Yield runs of rows, and their Σ h · counts as dense arrays on the card."""
    grid, (dy, dx), stencil = by.grid, by.offsets, cp.asarray(by.stencil)
    step = max(1, CHUNK_VALUES // grid.size)
    for start in range(0, counts.shape[0], step):
        part = counts[start : start + step].tocoo()
        dense, out = cp.zeros(part.shape, np.float32), cp.empty(part.shape, np.float32)
        dense[cp.asarray(part.row), cp.asarray(part.col)] = cp.asarray(part.data)
        shape = *stencil.shape[1:], dy[0], dx[0], grid.height, grid.width, grid.torus
        _launch(cp, "smooth", out.size, dense, stencil, *shape, out)
        yield slice(start, start + len(out)), out


def _sparse(cp: Any, dense: Any) -> csr_array:
    rows, columns = cp.nonzero(dense)
    indptr = cp.searchsorted(rows, cp.arange(len(dense) + 1))
    parts = dense[rows, columns], columns.astype(np.int32), indptr.astype(np.int32)
    return csr_array(tuple(map(cp.asnumpy, parts)), dense.shape)


def _launch(cp: Any, name: str, threads: int, *arguments: Any) -> None:
    """Run a kernel. Its arguments are arrays on the card, and whole numbers as 64 bits."""
    if threads:
        typed = tuple(
            a if isinstance(a, cp.ndarray) else np.int64(a) for a in (threads, *arguments)
        )
        _kernel(cp, name)((-(-threads // THREADS_PER_BLOCK),), (THREADS_PER_BLOCK,), typed)


@cache
def _kernel(cp: Any, name: str) -> Any:
    return cp.RawKernel(SOURCE.read_text(encoding="utf-8"), name)
