from .inquiry import plot_belief as plot_belief
from .inquiry import plot_planners as plot_planners
from .network import plot_inference_error as plot_inference_error
from .network import plot_network as plot_network
