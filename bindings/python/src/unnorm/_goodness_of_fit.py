"""Testing whether rows could have come from a model."""

from ._base import BaseModel


class GoodnessOfFitMixin(BaseModel):
    """For models with a score."""
