"""Learning from one batch at a time."""

from ._base import BaseModel


class PartialFitMixin(BaseModel):
    """For models whose EM can blend the statistics of successive batches."""
