"""The convolutional Markov random field."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import Tags

from ._arguments import Array, doubles, whole
from ._attributes import FittedArray
from ._data import masked_as_nan
from ._interrupt import interruptible
from ._library import Int, Pointer, function
from ._model import Model
from ._restoration import ImagePrior, Options, denoised
from ._unnormalized import UnnormalizedModel

_IMAGES = (Pointer, Pointer, Int, Int, Int, Pointer, Int)
_log_unnormalized = function("random_field_log_unnormalized", *_IMAGES)
_grad_log_density = function("random_field_grad_log_density", *_IMAGES)


class _SquareFilters(FittedArray):
    """C holds each filter as one row."""

    def __get__(self, owner: Any, _type: type | None = None) -> Array:
        rows = super().__get__(owner)
        if owner is None:
            return rows
        side = math.isqrt(rows.shape[1])
        return rows.reshape(len(rows), side, side)

    def write(self, model: Model, values: ArrayLike) -> None:
        filters, side = doubles(values, f"'{self.name}'"), model.size("filter_size")
        is_stack = filters.shape[1:] == (side, side)
        super().write(model, filters.reshape(len(filters), -1) if is_stack else filters)


@dataclass(repr=False, eq=False)
class MarkovRandomField(ImagePrior, UnnormalizedModel):
    """A prior for images of any size: log p(x) = Σ α G(w·c) − log Z.

    The sum runs over the filters w and over every square c of the image that has their size.

    ``fit`` takes patches of shape (n_patches, height, width), or square patches flattened to rows
    as `unnorm.vision.sample_patches` gives them. Both sides must be at least
    ``2 * filter_size - 1``; three times ``filter_size`` is a good choice. `log_unnormalized` and
    `grad_log_density` take grey images in the units of the patches. `denoise`, `inpaint` and
    `deblur` take grey or colour images in any units.

    Parameters
    ----------
    n_filters : int, optional
        The default is ``filter_size**2 - 1``.
    filter_size : int, default=5
        The side of a filter in pixels.
    potential : {"student", "logcosh", "logistic", "sqrt"}, default="student"
        The function G. Student's denoises best; the others make denoising a convex problem.
    filter_norm : float, default=4.0
        The deviation of each filter's responses to the training patches.
    training_noise : float, default=0.15
        The deviation of Gaussian noise that the objective adds to the patches, as a share of
        ``contrast_``. Without it the fit dwells on the flattest patches.
    {shared parameters}

    Attributes
    ----------
    filters_ : ndarray of shape (n_filters, filter_size, filter_size)
        In the units of the patches. Each sums to zero.
    filter_weights_ : ndarray of shape (n_filters,)
        Each filter's α.
    contrast_ : float
        The root mean square deviation of the patches' pixels from their local mean.
    patch_shape_ : tuple of int
        The height and width of the training patches, which `objective` and `score` also take.
    {shared attributes}
    """

    n_filters: int | None = None
    filter_size: int = 5
    _: KW_ONLY
    potential: str = "student"
    filter_norm: float = 4.0
    training_noise: float = 0.15

    _kind = "random_field"
    _unexposed_arrays = (
        *("mean", "clique_covariance", "whitening"),
        *("shift", "scale", "whitened_filters"),
    )
    filters_ = _SquareFilters("filters")

    @property
    def patch_shape_(self) -> tuple[int, int]:
        model = self._fitted_model()
        return model.size("height"), model.size("width")

    def _rows(self, X: ArrayLike, reset: bool) -> Array:
        patches: Any = X if issparse(X) else np.asarray(masked_as_nan(X))
        shape = patches.shape[1:]
        if patches.ndim == 2 and (side := math.isqrt(shape[0])) ** 2 == shape[0]:
            shape = (side, side)
        if len(shape) != 2:
            raise ValueError(
                "X must have shape (n_patches, height, width), or one square patch to a row, "
                f"not {patches.shape}; unnorm.vision.sample_patches cuts patches from images"
            )
        if reset:
            self._shape_to_fit = shape
        elif shape != self.patch_shape_:
            raise ValueError(f"the patches must have shape {self.patch_shape_}, not {shape}")
        return super()._rows(patches.reshape(patches.shape[0], math.prod(shape)), reset)

    def _sizes(self) -> dict[str, int]:
        whole("filter_size", self.filter_size, least=2)
        height, width = getattr(self, "_shape_to_fit", None) or self.patch_shape_
        return super()._sizes() | {"height": height, "width": width}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def _evaluate(self, declared: Callable[..., None], X: ArrayLike, per_pixel: bool) -> Array:
        model, given = self._fitted_model(), doubles(X, "X")
        flattened = given.shape[1:] == (self.n_features_in_,)
        images = given.reshape(-1, *self.patch_shape_) if flattened else given
        if images.ndim != 3:
            raise ValueError(
                f"X must have shape (n_images, height, width), not {given.shape}; "
                "pass one image as image[None]"
            )
        outputs = np.empty(given.shape if per_pixel else len(given))
        with interruptible():
            declared(model, images, *images.shape, outputs, outputs.size)
        return outputs

    def log_unnormalized(self, X: ArrayLike) -> Array:
        """The log-density plus log Z of each image in ``X``, of shape (n_images, height, width).

        The images may have any size. Z depends on it, so only images of one size compare. A
        2-D ``X`` is flattened training patches, so pass one image as ``image[None]``.
        """
        return self._evaluate(_log_unnormalized, X, per_pixel=False)

    def grad_log_density(self, X: ArrayLike) -> Array:
        """The gradient of `log_unnormalized` in the pixels, in the shape of ``X``."""
        return self._evaluate(_grad_log_density, X, per_pixel=True)

    def denoise(
        self,
        image: ArrayLike,
        noise_deviation: float | None = None,
        prior_weight: float | None = None,
        *,
        quality: str = "fast",
        data_range: float | None = None,
    ) -> Array:
        """Remove white Gaussian noise, by maximising λ log p(x) − |x − image|² / 2σ².

        Parameters
        ----------
        image, noise_deviation, quality, data_range
            As in `unnorm.vision.denoise`. Both qualities give the same result here.
        prior_weight : float, optional
            λ; more gives a smoother image. The default minimises Stein's unbiased estimate of the
            squared error.

        Returns
        -------
        ndarray of float64
            Of the image's shape and units, and not rounded even if the image is of integers.
        """
        options = Options(quality, data_range, prior_weight, np.float64)
        return denoised(self._fitted_model(), options, image, noise_deviation)
