"""The files that each release stored for these tests. `make_samples.py` wrote them."""

import functools
import tarfile
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "samples"
RELEASES = ("0_1", "0_2")


def archive_of(release):
    return SAMPLES / f"release_{release}.tar.xz"


@functools.cache
def files_of(release):
    with tarfile.open(archive_of(release)) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def unpacked(release, name, folder):
    """The path of one sample, which is a file or a folder."""
    for member, data in files_of(release).items():
        if Path(member).is_relative_to(name):
            (folder / member).parent.mkdir(parents=True, exist_ok=True)
            (folder / member).write_bytes(data)
    return folder / name
