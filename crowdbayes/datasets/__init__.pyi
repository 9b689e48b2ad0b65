from .galaxies import galaxy_zoo as galaxy_zoo
from .keys import random_key as random_key
from .published import load as load
