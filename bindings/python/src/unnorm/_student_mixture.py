"""Mixtures of Student distributions."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import doubles
from ._attributes import FittedArray
from ._mixture import EllipticalMixture
from ._model import Model


class _Degrees(FittedArray):
    """One number may stand for all the components'."""

    def write(self, model: Model, values: ArrayLike) -> None:
        degrees = doubles(values, f"'{self.name}'")
        shape = degrees.shape or model.size("n_components")
        super().write(model, np.broadcast_to(degrees, shape))


@dataclass(repr=False, eq=False)
class StudentMixture(EllipticalMixture):
    """A mixture of multivariate Student distributions, in which far rows move no component.

    It is fitted by EM. Rows may have weights, known labels, and NaN for missing cells. It takes all
    the parameters of `GaussianMixture`, and two more.

    Parameters
    ----------
    n_components : int, default=1
    covariance_type : str, default="full"
        The shape of the scale matrices; any that `GaussianMixture` takes.
    tails : {"separate", "tied"}, default="separate"
        Whether each component learns its own degrees of freedom. Tie them if rows are few.
    degrees_of_freedom_init : float or array-like of shape (n_components,), optional
        Starting values; 4 by default. ``fixed="degrees_of_freedom"`` holds those that you give.
    outlier_component, outlier_weight_init, outlier_bounds, tol, reg_covar, max_iter, n_init
    init_params, weights_init, means_init, precisions_init, assignment, fixed, random_state
    warm_start, verbose, verbose_interval
        As in `GaussianMixture`.

    Attributes
    ----------
    degrees_of_freedom_ : ndarray of shape (n_components,)
        Learnt from 1 to 200, where a component is all but Gaussian.
    covariances_, precisions_, precisions_cholesky_ : ndarray
        The scale matrices, and their inverses. With more than 2 degrees of freedom, a component's
        covariance is ``dof / (dof - 2)`` times its scale matrix.
    weights_, means_, outlier_weight_, outlier_bounds_, collapsed_, lower_bounds_
    n_iter_, n_passes_, converged_, objective_trace_
        As in `GaussianMixture`.
    """

    _: KW_ONLY
    tails: str = "separate"
    degrees_of_freedom_init: ArrayLike | None = None

    _kind = "student_mixture"
    degrees_of_freedom_ = _Degrees("degrees_of_freedom")

    def _start(self, model: Model) -> None:
        if self.degrees_of_freedom_init is not None:
            self._array_attributes()["degrees_of_freedom_"].write(
                model, self.degrees_of_freedom_init
            )
        super()._start(model)
