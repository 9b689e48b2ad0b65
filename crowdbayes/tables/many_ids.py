"""Coding and ordering millions of different text ids.

Arrow's hash table and its sort both wait on memory at every step once the ids outgrow the cache. Sorting
integers does not, so each id stands in as one, and Arrow settles the few cases that the integers cannot.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

MANY_ROWS, MANY_IDS = 2_000_000, 10_000
SAMPLE_ROWS, _BLOCK, _LONGEST = 1 << 16, 1 << 14, 100
_BASE = 0x9E3779B97F4A7C15


def mostly_new(cells: pa.Array | pa.ChunkedArray) -> bool:
    """Whether the first cells seldom repeat."""
    return bool(pc.count_distinct(cells[:SAMPLE_ROWS]).as_py() > 0.8 * min(len(cells), SAMPLE_ROWS))


def are_many(column: pa.ChunkedArray) -> bool:
    """Whether `encode_many` takes this column, and is the quicker way."""
    if len(column) < MANY_ROWS or column.type != pa.large_string() or not mostly_new(column):
        return False
    return all((pc.max(pc.binary_length(chunk)).as_py() or 0) <= _LONGEST for chunk in column.chunks)


def encode_many(column: pa.ChunkedArray) -> tuple[NDArray[np.int32], pa.Array]:
    """The codes of a column of large strings, with -1 for a null, and its ids in no particular order."""
    if column.null_count:
        codes = np.full(len(column), -1, np.int32)
        codes[np.asarray(column.is_valid())], ids = encode_many(column.drop_null())
        return codes, ids
    blocks = [chunk[i : i + _BLOCK] for chunk in column.chunks for i in range(0, len(chunk), _BLOCK)]
    edges = np.cumsum([len(block) for block in blocks])[:-1]
    codes, first = _group(_hashes(blocks))
    ids = column.filter(first).combine_chunks()
    # Two ids may share a hash, so every cell is checked against the id that it was given.
    pieces = zip(blocks, np.split(codes, edges), strict=True)
    wrong = np.concatenate([pc.not_equal(block, ids.take(own)) for block, own in pieces])
    others = pc.dictionary_encode(column.filter(wrong).combine_chunks())
    codes[wrong] = len(ids) + others.indices.to_numpy()
    return codes, pa.concat_arrays([ids, others.dictionary])


def _hashes(blocks: list[pa.Array]) -> NDArray[np.uint64]:
    """Each cell's bytes as a polynomial, modulo 2 ** 64."""
    most = 1 + max(int(_bytes(block)[1][-1]) for block in blocks)
    power, inverse = (np.full(most, base, np.uint64).cumprod() for base in (_BASE, pow(_BASE, -1, 2**64)))
    inverse *= np.uint64(_BASE)
    hashes, done = np.empty(sum(map(len, blocks)), np.uint64), 0
    for block in blocks:
        data, offsets = _bytes(block)
        sums = np.add.reduceat(np.append(data, np.uint8(0)) * power[: len(data) + 1], offsets[:-1])
        hashes[done : done + len(block)] = sums * inverse[offsets[:-1]] * (np.diff(offsets) > 0)
        done += len(block)
    return hashes


def _group(hashes: NDArray[np.uint64]) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """A code for each hash in order of appearance, and the rows where each first appears."""
    n, bits = len(hashes), len(hashes).bit_length()
    hashes >>= bits
    hashes <<= bits
    hashes |= np.arange(n, dtype=np.uint32)
    hashes.sort()
    row = hashes.astype(np.int32) & ((1 << bits) - 1)
    hashes >>= bits
    begins = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
    first, codes = np.zeros(n, bool), np.empty(n, np.int32)
    first[row[begins]] = True
    code = np.cumsum(first, dtype=np.int32)[row[begins]] - 1
    codes[row] = code.repeat(np.diff(begins, append=n))
    return codes, first


def sorting_order(ids: pa.Array) -> NDArray[np.int64]:
    """The order that sorts large strings: by the eight bytes that follow their common start, then in full."""
    if len(ids) < MANY_IDS:
        return np.array(pc.sort_indices(ids), dtype=np.int64)
    data, offsets = _bytes(ids)
    first, last = (end.as_py().encode() for end in pc.min_max(ids).values())
    shared = next((i for i in range(len(first)) if first[i] != last[i]), len(first))
    words = np.ndarray(len(data) + 1, ">u8", np.append(data, np.zeros(8, np.uint8)), strides=1)
    masks = np.array([2**64 - 256 ** (8 - length) for length in range(9)], np.uint64)
    key = words[offsets[:-1] + shared] & masks[np.minimum(np.diff(offsets) - shared, 8)]
    order: NDArray[np.int64] = key.argsort()
    same = np.diff(key[order]) == 0
    tied = np.append(same, False) | np.append(False, same)
    order[tied] = order[tied][pc.sort_indices(ids.take(order[tied]))]
    return order


def _bytes(cells: pa.Array) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    """The cells' bytes end to end, and where each begins."""
    _, offsets, data = cells.buffers()
    offsets = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    return np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]
