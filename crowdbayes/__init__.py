"""Right answers from crowds at the lowest cost. Names load on first use: torch and pgmpy are slow to import."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
