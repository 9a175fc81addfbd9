"""A kernel's scratch space. The GPU's compiler links `cuda.local` in place of this module."""

import numpy as np

array = np.empty
