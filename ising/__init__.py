"""The Ising model of territory. It imports nothing else of the project."""

from .configuration_ising import IsingConfig
from .modeling_ising import IsingModel, IsingOutput, log_partition

__all__ = ["IsingConfig", "IsingModel", "IsingOutput", "log_partition"]
