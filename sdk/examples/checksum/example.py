import zlib

import numpy as np


def example(n):
    return zlib.adler32(np.arange(n).astype(np.uint8))
