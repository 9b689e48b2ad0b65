"""How a worker's ability in one task bears on their ability in another."""

from crowdbayes.core.links.base import Identical, Link, Unlinked
from crowdbayes.core.links.constraints import KL, L1, Euclidean, Rank
from crowdbayes.core.links.learned import Learned
from crowdbayes.errors import InputError

__all__ = ["KL", "L1", "Euclidean", "Identical", "Learned", "Link", "Rank", "Unlinked", "as_link"]

LINKS: dict[str, type[Link]] = {
    "learned": Learned,
    "euclidean": Euclidean,
    "kl": KL,
    "l1": L1,
    "rank": Rank,
    "identical": Identical,
    "none": Unlinked,
}


def as_link(link: str | Link) -> Link:
    if isinstance(link, Link):
        return link
    if link not in LINKS:
        raise InputError(f"unknown link {link!r}: choose from {', '.join(LINKS)}")
    return LINKS[link]()
