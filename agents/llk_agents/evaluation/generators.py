"""The global random generators: Python's, NumPy's and, once it is imported, torch's."""

import contextlib
import random
import sys
from collections.abc import Iterator

import numpy as np


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds them, and afterwards puts them back as they were."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            gpus = torch.cuda.default_generators  # none until CUDA is in use
            for generator in (torch.default_generator, *gpus):
                stack.callback(generator.set_state, generator.get_state())
                generator.manual_seed(seed)
        yield
