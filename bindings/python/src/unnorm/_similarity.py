"""Weights for rows that are nearly the same."""

import numpy as np

from ._arguments import Array, real
from ._exponential_family import ExponentialFamily
from ._interrupt import interruptible
from ._library import Double, Int, Pointer, function
from ._stream import Rows

_weights = function("similarity_weights", Pointer, Double, Pointer, Int)


def similarity_weights(X: Rows, identity: float = 0.8) -> Array:
    """Weigh each row by 1 over the number of rows that resemble it, itself included.

    A family of related sequences then counts about as much as a single one. Pass the result to
    ``fit`` as ``sample_weight``; its sum is the effective number of sequences.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features), or sequence of str
        Categories in any form that the Potts family takes, such as an alignment.
    identity : float, default=0.8
        Two rows resemble each other if they are equal in at least this share of the columns.

    Returns
    -------
    ndarray of shape (n_samples,)
    """
    with interruptible():
        data = ExponentialFamily("potts")._data_to_fit(X, None)
        weights = np.empty(data.n_rows)
        _weights(data, real("identity", identity), weights, weights.size)
    return weights
