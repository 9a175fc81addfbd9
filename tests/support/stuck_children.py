"""Children that never answer, for the tests of `parallel.children`."""

import ctypes
import sys
import time

from gopoo_env.parallel import children


def in_compiled_code():
    children.connect_to_parent()
    print("stuck", flush=True)
    ctypes.PyDLL(None).sleep(600)  # no other thread can run meanwhile


def asleep_on_another_system():
    sys.platform = "darwin"
    children.connect_to_parent()
    print("stuck", flush=True)
    time.sleep(600)


if __name__ == "__main__":
    from tests.support import stuck_children

    children.start(getattr(stuck_children, sys.argv[1])).wait()
