"""A binary BCH code and its algebraic decoder, for batches of words.

galois defines the code, but takes seconds to import and compile. So the decoder's weight file keeps galois's
tables, and this module works from those.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from station.mdhnd.codes import Code
from station.support.arrays import Array


@dataclass(frozen=True)
class BCH:
    """Words are rows of n bits, highest power first. `powers[i]` is the field's primitive element to the i."""

    generator: Array
    powers: Array
    corrects: int

    @classmethod
    def from_galois(cls, code: Code) -> BCH:
        """The LDPC code is that of the lines of a Euclidean plane. It lies within a BCH code, whose decoder serves."""
        import galois

        degree = code.length.bit_length()
        field = galois.GF(
            2**degree, irreducible_poly=galois.matlab_primitive_poly(2, degree), compile="python-calculate"
        )
        powers = field.primitive_element ** np.arange(code.length)
        if code.family == "BCH":
            bch = galois.BCH(code.length, code.message, extension_field=field)
            return cls(np.asarray(bch.G, np.uint8), np.asarray(powers, np.int16), bch.t)
        side = 2 ** (degree // 2)
        subfield = np.append(powers[:: side + 1], field([0]))
        line = np.isin(np.asarray(powers), np.asarray(field(1) + field.primitive_element * subfield))[::-1]
        checks = galois.GF2(np.array([np.roll(line, shift) for shift in range(code.length)], np.uint8))
        return cls(np.asarray(checks.null_space(), np.uint8), np.asarray(powers, np.int16), side // 2)

    @property
    def length(self) -> int:
        return len(self.powers)

    @cached_property
    def parity_checks(self) -> Array:
        """(n − k)×n, from the systematic generator."""
        message = len(self.generator)
        return np.hstack([self.generator[:, message:].T, np.eye(self.length - message, dtype=np.uint8)])

    def encode(self, messages: Array) -> Array:
        return _product(messages, self._generator_floats)

    def decode(self, words: Array) -> tuple[Array, Array]:
        """The codeword within `corrects` errors of each word, else the word itself; and which of the two it is."""
        locators = self._locators(self._syndromes(words))
        locator_logs, values = self._logs[locators], np.zeros(words.shape, np.int16)
        places = np.arange(1, self.length + 1)
        for degree in range(self.corrects + 1):
            values ^= self._exponentials[locator_logs[:, degree, None] + degree * places % self.length]
        candidates = words ^ (values == 0)
        found: Array = ~_product(candidates, self._check_floats).max(axis=1).astype(bool)
        return np.where(found[:, None], candidates, words), found

    def _syndromes(self, words: Array) -> Array:
        bits = _product(words, self._syndrome_bits).reshape(len(words), 2 * self.corrects, self.length.bit_length())
        return np.asarray(bits @ (1 << np.arange(bits.shape[2])))

    def _locators(self, syndromes: Array) -> Array:
        """Berlekamp–Massey. For a binary code every second step changes nothing, and is left out."""
        logs, exponentials, syndrome_logs = self._logs, self._exponentials, self._logs[syndromes]
        locator = np.zeros((len(syndromes), 2 * self.corrects + 2), np.int16)
        correction, degree = locator.copy(), np.zeros(len(syndromes), int)
        locator[:, 0] = correction[:, 1] = 1
        for step in range(0, 2 * self.corrects, 2):
            terms = exponentials[logs[locator[:, : step + 1]] + syndrome_logs[:, step::-1]]
            miss = np.bitwise_xor.reduce(terms, axis=1)
            grows, miss_log = (miss != 0) & (2 * degree <= step), logs[miss][:, None]
            divided = exponentials[logs[locator] + -miss_log % self.length]
            locator = locator ^ exponentials[logs[correction] + miss_log]
            correction[:, 2:] = np.where(grows[:, None], divided, correction)[:, :-2]
            correction[:, :2] = 0
            degree = np.where(grows, step + 1 - degree, degree)
        return locator

    @cached_property
    def _generator_floats(self) -> Array:
        return self.generator.astype(np.float32)

    @cached_property
    def _check_floats(self) -> Array:
        return self.parity_checks.T.astype(np.float32)

    @cached_property
    def _logs(self) -> Array:
        """The logarithm of zero points past the powers in `_exponentials`, so products need no test for zero."""
        logs = np.full(self.length + 1, 2 * self.length)
        logs[self.powers] = np.arange(self.length)
        return logs

    @cached_property
    def _exponentials(self) -> Array:
        return np.concatenate([self.powers, self.powers, np.zeros(2 * self.length + 1, np.int16)])

    @cached_property
    def _syndrome_bits(self) -> Array:
        exponents = np.arange(self.length)[::-1, None] * np.arange(1, 2 * self.corrects + 1) % self.length
        bits = self.powers[exponents][..., None] >> np.arange(self.length.bit_length()) & 1
        return np.asarray(bits.reshape(self.length, -1), np.float32)


def _product(bits: Array, matrix: Array) -> Array:
    """A matrix product modulo 2, in floats for the speed of BLAS."""
    return np.asarray((bits.astype(np.float32) @ matrix).astype(np.int16) & 1, np.uint8)
