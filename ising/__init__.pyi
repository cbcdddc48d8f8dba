from .configuration_ising import IsingConfig as IsingConfig
from .configuration_staged_ising import StagedIsingConfig as StagedIsingConfig
from .modeling_ising import IsingModel as IsingModel
from .modeling_ising import IsingOutput as IsingOutput
from .modeling_ising import log_partition as log_partition
from .modeling_staged_ising import StagedIsingModel as StagedIsingModel
