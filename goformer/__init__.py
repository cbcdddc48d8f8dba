"""The game of Go in Hugging Face style.

The names in `__init__.pyi` are imported when first used, so `import goformer` does not load torch.
"""

import lazy_loader

__version__ = "0.16.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
