"""Random numbers in compiled code: NumPy's own generator for one run, SFC64 in lanes for many."""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload_method
from numpy.random import Generator

from mislib.machinery.arithmetic import DOUBLE, WORD
from mislib.machinery.compiling import INLINED
from mislib.machinery.lanes import LANES, REAL
from mislib.machinery.pointers import Pointer, pointer_type

GENERATOR = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")
GENERATOR_FIELDS = ("state", "next_uint64", "next_uint32", "next_double")
_BIT_GENERATOR = types.NumPyRandomBitGeneratorType("NumPyRandomBitGeneratorType")


def generator_words(rng: Generator) -> list[int | None]:
    """The addresses through which compiled code draws from `rng` itself."""
    interface = rng.bit_generator.ctypes
    pointers = (getattr(interface, name) for name in GENERATOR_FIELDS)
    return [ctypes.c_void_p.from_buffer(pointer).value for pointer in pointers]


def load_generator(context: Any, builder: Any, address: Any) -> Any:
    """Numba's view of the generator whose `generator_words` are at this address."""
    bits = context.make_helper(builder, _BIT_GENERATOR)
    words = (builder.load(builder.gep(address, [WORD(i)])) for i in range(len(GENERATOR_FIELDS)))
    bits.state, bits.fnptr_next_uint64, bits.fnptr_next_uint32, bits.fnptr_next_double = words
    bits.state_address = bits.state
    generator = context.make_helper(builder, GENERATOR)
    generator.bit_generator = bits._getvalue()
    return generator._getvalue()


@pointer_type
class _Streams(Pointer):
    """The states of `LANES` SFC64 generators. It offers `random()` and nothing else."""

    words = 4 * LANES


STREAMS = _Streams("Streams")


def stream_words(rngs: list[Generator]) -> list[int]:
    """A copy of the generators' states, in the layout of `STREAMS`."""
    states = np.array([rng.bit_generator.state["state"]["state"] for rng in rngs])
    return [int(word) for word in states.T.ravel()]


@intrinsic
def _next_double(_: Any, streams: Any) -> Any:
    def emit(_: Any, b: Any, __: Any, operands: Any) -> Any:
        words, reals = ir.VectorType(WORD, LANES), ir.VectorType(DOUBLE, LANES)
        state = b.bitcast(operands[0], words.as_pointer())
        slots = [b.gep(state, [WORD(i)]) for i in range(4)]
        x, y, z, counter = (b.load(slot, align=8) for slot in slots)
        output = b.add(b.add(x, y), counter)
        following = (
            b.xor(y, b.lshr(y, words(11))),
            b.add(z, b.shl(z, words(3))),
            b.add(b.or_(b.shl(z, words(24)), b.lshr(z, words(40))), output),
            b.add(counter, words(1)),
        )
        for slot, value in zip(slots, following, strict=True):
            b.store(value, slot, align=8)
        return b.fmul(b.sitofp(b.lshr(output, words(11)), reals), reals(2.0**-53))

    return REAL(streams), emit


@overload_method(_Streams, "random", jit_options=INLINED)
def _random(streams: Any) -> Any:
    def random(streams: Any) -> Any:
        return _next_double(streams)

    return random
