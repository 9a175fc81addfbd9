"""The batch environment on an NVIDIA GPU: the same rules, compiled by numba-cuda-mlir."""
