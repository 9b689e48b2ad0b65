"""Right answers from crowds at the lowest cost. Names load on first use, as torch and pgmpy are slow."""

import warnings

import lazy_loader

# Pyro and pgmpy import tqdm, which complains in any notebook that lacks widgets.
warnings.filterwarnings("ignore", message="IProgress not found")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
