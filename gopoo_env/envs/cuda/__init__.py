"""The batch door on an NVIDIA GPU: the same rules, compiled by numba-cuda-mlir."""
