"""For a recipe that must know every value of some columns before it trains."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any


class ColumnReader(ABC):
    @property
    @abstractmethod
    def columns_to_read(self) -> Sequence[str]: ...

    @abstractmethod
    def take_values(self, model: Any, values: set[Any]) -> None:
        """Make room in `model` for what those columns hold in the training games."""
