"""From photographs to rows, and from filters to a picture."""

from ._contrast import ContrastNormalization
from ._patches import mosaic, remove_mean, sample_patches, whiten_image

__all__ = ["ContrastNormalization", "mosaic", "remove_mean", "sample_patches", "whiten_image"]
