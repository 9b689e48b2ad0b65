"""The planners that belong to one kind of vote, and live in its folder."""

from crowdbayes.models.labels.planner import ItemPlanner
from crowdbayes.models.preferences.planner import PairPlanner

__all__ = ["ItemPlanner", "PairPlanner"]
