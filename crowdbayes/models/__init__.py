"""Declarations: the noisy-OR network, Pyro task models, ability links and the composite."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["links"])
