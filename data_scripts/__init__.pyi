from .build import build_dataset as build_dataset
from .filters import GameFilter as GameFilter
from .labelling import label_dataset as label_dataset
from .lessons import make_lessons as make_lessons
from .selfplay import add_ownership as add_ownership
from .selfplay import self_play as self_play
from .writer import BuildReport as BuildReport
