"""Validated tables of votes, and the readers that make them from files and exports."""

from crowdbayes.tables.building import KINDS
from crowdbayes.tables.labels import Labels
from crowdbayes.tables.preferences import Preferences
from crowdbayes.tables.ratings import Ratings
from crowdbayes.tables.reading import read
from crowdbayes.tables.responses import Responses
from crowdbayes.tables.similarities import Similarities
from crowdbayes.tables.votes import Votes

__all__ = ["KINDS", "Labels", "Preferences", "Ratings", "Responses", "Similarities", "Votes", "read"]
