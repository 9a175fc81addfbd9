"""Calls that give no result, for the tests of `parallel.children`."""

import ctypes
import sys
import time

from gopoo_env.parallel.children import PR_SET_PDEATHSIG, CallError, Child


def refuses():
    raise CallError("refused")


def in_compiled_code(on_stuck=lambda: print("stuck", flush=True)):
    on_stuck()
    ctypes.PyDLL(None).sleep(600)  # no other thread can run meanwhile


def asleep_on_another_system():
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, 0)  # only Linux has this signal
    print("stuck", flush=True)
    time.sleep(600)


if __name__ == "__main__":
    from tests.support import stuck_children

    Child().submit(getattr(stuck_children, sys.argv[1])).result()
