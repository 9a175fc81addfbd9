"""Keeps pickles in a .zip, without repeating the shipped experts' weights.

The bytes of each large tensor give way to its name, and are put back from the package's own
files. A checksum shows that the pickle is then, byte for byte, the one that the release wrote.
"""

import functools
import hashlib
import re
import zipfile
from pathlib import Path

import numpy as np
import safetensors.numpy

import gopoo_env

SMALLEST_CUT = 1024  # bytes


@functools.cache
def shipped_tensors():
    """Each tensor as it is stored, and as a network lays it out for use."""
    found = {}
    for path in sorted(Path(gopoo_env.__file__).parent.rglob("expert-v0-*.safetensors")):
        for name, tensor in safetensors.numpy.load_file(path).items():
            if tensor.nbytes >= SMALLEST_CUT:
                label = f"<<{path.stem} {name}"
                found[f"{label}>>".encode()] = tensor.tobytes()
                found[f"{label} transposed>>".encode()] = tensor.T.astype(np.float32).tobytes()
    return found


def write(path, pickles):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in pickles.items():
            member = zipfile.ZipInfo(name)
            member.comment = _checksum(data)
            for label, tensor in shipped_tensors().items():
                data = data.replace(tensor, label)
            archive.writestr(member, data, zipfile.ZIP_DEFLATED, 9)


def read(path, name):
    with zipfile.ZipFile(path) as archive:
        data, checksum = archive.read(name), archive.getinfo(name).comment
    data = re.sub(rb"<<expert-v0-[\w .-]+>>", lambda label: shipped_tensors()[label[0]], data)
    assert _checksum(data) == checksum, "the weights of expert-v0 are no longer the release's"
    return data


def _checksum(data):
    return hashlib.sha256(data).hexdigest().encode()
