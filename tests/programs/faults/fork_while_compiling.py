"""A Pool is started while another thread warms the function up; its workers never answer."""

import multiprocessing
import threading
import time

import numpy as np

import triode

SCALE = time.time()  # only so that the cache is cold


@triode.jit
def kernel(x):
    return np.cos(x) * SCALE


def inputs():
    return (np.ones(9),)


if __name__ == "__main__":
    threading.Thread(target=kernel, args=inputs()).start()
    time.sleep(0.1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.apply_async(kernel, inputs()).get(timeout=8))
