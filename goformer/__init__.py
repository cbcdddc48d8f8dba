"""The game of Go in Hugging Face style.

The names in `__init__.pyi` are imported when first used, so `import goformer` does not load torch.
"""

import sys

import lazy_loader

from goformer._moved import MovedModules

__version__ = "0.15.0"

sys.meta_path.append(MovedModules())
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
