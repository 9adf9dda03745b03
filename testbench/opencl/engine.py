"""Runs the card's built-in kernel from PyOpenCL: dot products, and an entropy sum.

docs/opencl.md shows how to make the driver visible, and docs/engine.md defines the words.
On Debian this needs the package python3-pyopencl, and runs under /usr/bin/python3.
"""

import sys

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

Words = NDArray[np.uint64]
Values = NDArray[np.float64]

IDENTIFY, BATCH, QUERY, DOT_ROW, COUNTS = 1, 3, 4, 5, 7


def header(opcode: int, length: int = 0, slot: int = 0, place: int = 0) -> list[int]:
    """The first word of a command."""
    return [opcode << 56 | slot << 48 | place << 40 | length]


def non_zeros(row: Values) -> list[int]:
    """Groups of a word of eight indices, and then their values."""
    indices = np.flatnonzero(row)
    words = []
    for start in range(0, len(indices), 8):
        group = indices[start : start + 8]
        words.append(int.from_bytes(group.astype(np.uint8).tobytes(), "little"))
        words.extend(row[group].view(np.uint64).tolist())
    return words


class Engine:
    """The first millrace card that the OpenCL loader lists."""

    def __init__(self) -> None:
        devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
        cards = [device for device in devices if "engine" in device.built_in_kernels.split(";")]
        if not cards:
            sys.exit("OpenCL lists no millrace card: see docs/opencl.md")
        self.context = cl.Context(cards[:1])
        self.queue = cl.CommandQueue(self.context)
        program = cl.create_program_with_built_in_kernels(self.context, cards[:1], "engine")
        self.kernel = cl.Kernel(program, "engine")

    def upload(self, words: list[int]) -> cl.Buffer | None:
        """A buffer of words. An empty stream needs none."""
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self.context, flags, hostbuf=np.array(words, np.uint64)) if words else None

    def __call__(self, queries: list[int], rows: list[int], result_words: int) -> Words:
        """Streams the queries and then the rows, and returns the engine's reply."""
        reply = np.empty(result_words, np.uint64)
        buffers = (
            self.upload(queries),
            self.upload(rows),
            cl.Buffer(self.context, cl.mem_flags.WRITE_ONLY, reply.nbytes),
        )
        lengths = np.array([len(queries), len(rows), result_words], np.uint32)
        self.kernel(self.queue, (1,), None, *buffers, *lengths)
        cl.enqueue_copy(self.queue, reply, buffers[2])
        return reply


def main() -> None:
    """Prints the card's results, and fails unless they agree with NumPy's."""
    engine = Engine()
    _, _, version, cores, depth, lanes, _, _ = int(engine([], header(IDENTIFY), 1)[0]).to_bytes(8, "big")
    if version != 1:
        sys.exit(f"this script knows command format 1, but the engine uses format {version}")

    queries = np.array([[1.0, 0.0, 2.0], [0.0, 0.5, -1.0]])
    rows = np.array([[3.0, 4.0, 5.0], [0.0, 6.0, 0.0], [-1.0, 0.0, 0.25]])
    load = header(BATCH, len(queries))
    for number, query in enumerate(queries):
        load += header(QUERY, int(np.count_nonzero(query)), *divmod(number, lanes)) + non_zeros(query)
    stream = [word for row in rows for word in header(DOT_ROW, int(np.count_nonzero(row))) + non_zeros(row)]
    products = engine(load, stream, len(rows) * len(queries)).view(np.float64).reshape(len(rows), -1)
    np.testing.assert_array_equal(products, rows @ queries.T)
    print("dot products:", products.tolist())

    counts = np.array([2, 3, 5, 7, 11, 13, 17, 19], np.uint8)
    stream = header(COUNTS, len(counts)) + counts.view("<u8").tolist()
    total = engine([], stream, min(len(counts), cores * depth)).view(np.float64).sum()
    np.testing.assert_allclose(total, counts @ np.log2(counts, dtype=np.float64), rtol=1e-10)
    print(f"sum of c log2 c: {total:.6f}")


if __name__ == "__main__":
    main()
