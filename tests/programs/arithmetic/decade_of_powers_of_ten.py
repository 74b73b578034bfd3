"""The logarithm of an exact power is a whole number, so flooring it gives the exponent."""

import numpy as np


def kernel(tens, twos):
    return (
        np.floor(np.log10(tens)),
        np.floor(np.log2(twos)),
        np.ceil(np.log10(tens)),
        np.ceil(np.log2(twos)),
    )


def inputs():
    return np.resize([float(10**k) for k in range(23)], 46000), np.resize(
        2.0 ** np.arange(-40, 60), 46000
    )
