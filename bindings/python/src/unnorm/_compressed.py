"""SciPy's sparse matrices, as the library takes them."""

from typing import Any

import numpy as np

#: The formats that are read as they are. Validation turns any other into the first.
SPARSE_FORMATS = ["csr", "csc"]

_CSC, _INT64 = 1, 2


class Compressed:
    """The arrays of a CSR or CSC matrix of floats or doubles, and C's ``unnorm_sparse_layout``."""

    def __init__(self, matrix: Any) -> None:
        by_columns = matrix.format == "csc"
        is_narrow = matrix.indices.dtype == matrix.indptr.dtype == np.int32
        integer = np.int32 if is_narrow else np.int64
        values = np.require(matrix.data, requirements=["C", "A"])
        indices, starts = (
            np.require(a, integer, ["C", "A"]) for a in (matrix.indices, matrix.indptr)
        )
        if starts.size != matrix.shape[by_columns] + 1:
            raise ValueError(
                f"the sparse matrix is malformed: its indptr has {starts.size} entries, but its "
                f"shape {matrix.shape} needs {matrix.shape[by_columns] + 1}"
            )
        #: What C's functions for sparse rows take first.
        self.arguments = values, indices, starts, min(values.size, indices.size), matrix.shape[0]
        self.layout = _CSC * by_columns | _INT64 * (not is_narrow)
