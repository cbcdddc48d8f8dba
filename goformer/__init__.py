from pathlib import Path as _Path
__path__.append(str(_Path(__file__).parent.parent))
