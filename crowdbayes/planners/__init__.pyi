from .information_gain import InformationGain as InformationGain
from .turn import STOP as STOP
from .turn import Planner as Planner
from .turn import Turn as Turn
