"""Loading a matcher by its name. The papers' own need torch or scikit-learn, which the desk's is spared."""

from station.errors import InputError
from station.evaluation.matchers import RowMatcher, Setup
from station.evaluation.pairs import desk_matcher
from station.papers.mdhnd.variants import VARIANTS
from station.papers.names import CLASSIC_MATCHERS, DEFAULT_MATCHER


def load_matcher(name: str, setup: Setup) -> RowMatcher:
    if name == DEFAULT_MATCHER:
        return desk_matcher(setup)
    if name in VARIANTS:
        from station.papers.mdhnd.matchers import paper_matcher

        return paper_matcher(name, setup)
    if name in CLASSIC_MATCHERS:
        from station.papers.classic.rows import classic_matcher

        return classic_matcher(name, setup)
    raise InputError(f"There is no matcher called {name}. See the names with: station evaluate --help")
