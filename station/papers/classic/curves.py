"""The shipped fit's ROC curves on the validation list. This imports neither torch nor scikit-learn."""

from station.domain.traits import Subset, Trait
from station.evaluation.rates import Curve
from station.papers.classic.fit_file import FitFile
from station.runtime.model_files import ModelFiles

# The method and the traits of each curve, against one reference sample.
SHOWN: dict[str, tuple[str, Subset]] = {
    "classic, combined": ("combined", tuple(Trait)),
    **{f"classic, {level} level": (level, tuple(Trait)) for level in ("feature", "score", "decision")},
    "classic, face": ("combined", (Trait.FACE,)),
    "classic, left eye": ("combined", (Trait.LEFT,)),
}


def validation_curves(files: ModelFiles) -> dict[str, tuple[Subset, Curve]]:
    """With the traits of each. The rules were fitted on the same list, so these curves flatter them."""
    fit = FitFile(files)
    return {label: (traits, fit.record(f"curve/{label}", Curve)) for label, (_, traits) in SHOWN.items()}
