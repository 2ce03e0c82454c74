"""Every public function meets null pointers, wrong lengths and every kind of handle.

Arguments are made from each parameter's type and name. Handles of every kind are tried until a call
succeeds, and each call that does is then spoiled in one argument at a time.
"""

import ctypes
import itertools
import os
from ctypes import byref, c_char_p, c_double, c_int, c_int64, c_uint64, c_void_p

import numpy as np
import pytest

from prototypes import FUNCTIONS, ROOT

LIBRARY = ctypes.CDLL(os.environ["UNNORM_LIBRARY"])
LIBRARY.unnorm_last_error.restype = c_char_p
FILES = sorted((ROOT / "tests/fixtures/format-1").glob("*.unnorm"))
METHODS = [
    "em", "plug_in", "closed_form", "likelihood", "score_matching", "nce", "pseudo_likelihood",
    "contrastive_divergence", "conditional_nce",
]  # fmt: skip
N_ROWS, D, SIDE, ROOM = 12, 9, 16, 4096
ROWS = np.random.default_rng(0).gamma(3, size=ROOM)
SCALARS = {"int64_t": c_int64, "uint64_t": c_uint64, "double": c_double}

#: Values that suit a parameter, by its name. Other integers are 3, and other numbers 0.5.
VALUES = {
    "n_features": [D], "n_cols": [D], "n_rows": [N_ROWS], "row_stride": [D], "col_stride": [1],
    "n_components": [0, 2], "degree": [0], "rank": [0], "index": [0], "column": [0], "ends": [0],
    "parameter": [0], "criterion": [0, b"varimax"], "precision": [0], "when": [1], "radius": [1],
    "filter_size": [2], "lower": [-1e3], "upper": [1e3], "multiplier": [1.5], "n_samples": [50.0],
    "n_transitions": [20], "n_models": [1], "n_images": [1], "n_layers": [1], "n_bands": [1],
    "n_threads": [0], "capacity": [256], "n_starts": [N_ROWS + 1], "family": [b"gaussian"],
    "name": [b"mean", b"n_features", b"potential", b"variance_floor"], "choice": [b"sqrt"],
    "text": [b"x"], "number": [1e-6], "filter_height": [3], "n_columns": [0],
    "kind": [b"ica", b"pca"], "option": [b"variance_kept"], "array": [b"mean"], "n_sizes": [1],
    "domain": [b"angle"], "n_given": [1], "layout": [0], "form": [0], "rows": [0], "n_sources": [1],
    "method": [b"factors", b"omp"], "refit": [0], "whiten": [0], "quality": [0],
    "missing_length": [SIDE**2],
}  # fmt: skip
LENGTHS = {"length", "count"}
#: Parameters that the headers allow to be null.
OPTIONAL = {
    "user", "report", "weights", "progress", "gradient", "score", "mean", "noise", "log_partition",
    "standard_error", "groups", "targets", "penalty", "prior",
}  # fmt: skip
#: Those that may be null in one function alone.
OPTIONAL_IN = {
    "unnorm_custom_energy_hold": "values",
    "unnorm_custom_energy_set_score_matching": "score_matching",
    "unnorm_custom_energy_set_weighted_gradient": "weighted_gradient",
    "unnorm_data_set_labels": "labels",
    "unnorm_deblur": "options",
    "unnorm_denoise": "options",
    "unnorm_exponential_family_hold": "values",
    "unnorm_factor_analysis_summarize": "labels",
    "unnorm_inpaint": "options",
    "unnorm_sparse_encode": "compressed",
    "unnorm_stein_run": "estimator",
    "unnorm_summarize": "labels",
}
#: These take a handle that lives only inside a callback; tests/data has them.
NEED_A_BLOCK = {name for name in FUNCTIONS if name.startswith("unnorm_block_set_")}


def made(name, *arguments):
    handle = c_void_p()
    assert getattr(LIBRARY, f"unnorm_{name}")(*arguments, byref(handle)) == 0
    return handle


def address(array):
    return array.ctypes.data_as(c_void_p)


def data_of(n_cols):
    return made("data_from_f64", address(ROWS), *map(c_int64, (N_ROWS, n_cols, n_cols, 1)))


def covariance_data():
    return made("data_from_covariance", address(np.eye(D)), None, c_int64(D), c_double(50))


@ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_int64, c_void_p)
def energy(_user, parameters, rows, n_rows, values):
    def view(pointer, *shape):
        return np.ctypeslib.as_array(ctypes.cast(pointer, ctypes.POINTER(c_double)), shape)

    view(values, n_rows)[:] = -view(parameters, 1) * (view(rows, n_rows, D) ** 2).sum(axis=1)
    return 0


@ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_int64, c_void_p)
def respond(_user, _patches, n_patches, responses):
    ctypes.memset(responses, 0, n_patches * 3 * ctypes.sizeof(c_double))
    return 0


FAILING = ctypes.CFUNCTYPE(c_int)(lambda: 10)
STATISTICS = np.array([56, ctypes.cast(FAILING, c_void_p).value, 0, 0, 0, 0, 0])


def model_from(path):
    model = made("model_load", bytes(path))
    LIBRARY.unnorm_custom_energy_set_callbacks(model, energy, None, None, None, 0)
    return model


def conditional_model():
    model = made("custom_energy_create", c_int64(D), c_int64(1), address(ROWS))
    LIBRARY.unnorm_custom_energy_set_callbacks(model, energy, None, None, None, 0)
    LIBRARY.unnorm_model_set_domain(model, c_int64(0), b"given", *[c_double(np.nan)] * 2)
    return model


def estimator_for(method):
    estimator = made(f"{method}_create")
    LIBRARY.unnorm_estimator_set_max_iterations(estimator, c_int64(1))
    return estimator


def quick_sampler():
    sampler = made("sampler_create")
    for option in "chains", "warmup", "temperatures":
        getattr(LIBRARY, f"unnorm_sampler_set_{option}")(sampler, c_int64(20))
    return sampler


def finished_test():
    test = made("stein_create")
    LIBRARY.unnorm_stein_set_draws(test, c_int64(9))
    assert LIBRARY.unnorm_stein_run(test, None, model_from(fixture("pca")), data_of(D), None) == 0
    return test


def fitted_family():
    """One with a covariance of its estimates, which no file of the first release has."""
    model = made("exponential_family_create", c_int64(2), b"gaussian", c_int64(0))
    made("fit", made("closed_form_create"), model, data_of(2))
    return model


def fixture(stem):
    return FILES[0].with_stem(stem)


def candidates(kind, name, folder):
    """Values to try for one parameter."""
    if kind == "unnorm_model*" or name == "models":
        blank = made("ica_create", c_int64(D), c_int64(0))
        models = [*map(model_from, FILES), conditional_model(), fitted_family(), blank]
        return [ctypes.pointer(model) for model in models] if name == "models" else models
    if name == "estimators":
        return [ctypes.pointer(estimator_for(method)) for method in METHODS]
    makers = {
        "unnorm_data*": lambda: [data_of(D), data_of(2), covariance_data()],
        "unnorm_estimator*": lambda: [estimator_for(method) for method in METHODS],
        "unnorm_image*": lambda: [
            made("image_from_pixels", address(ROWS), 3, *map(c_int64, (SIDE, SIDE, 1)))
        ],
        "unnorm_respond_fn": lambda: [respond],
        "unnorm_restoration*": lambda: [made("restoration_create")],
        "unnorm_stein*": lambda: [finished_test()],
        "unnorm_summary*": lambda: [
            made("summarize", fitted_family(), None, c_int64(0), c_double(0.95))
        ],
        "unnorm_sampler*": lambda: [quick_sampler()],
        "unnorm_statistics*": lambda: [address(STATISTICS)],
        "unnorm_report*": lambda: [
            made("fit", estimator_for("em"), model_from(fixture("pca")), data_of(D))
        ],
        "unnorm_codes*": lambda: [
            made("sparse_coding_encode", model_from(fixture("sparse_coding")), data_of(D), 0)
        ],
    }
    if kind in makers:
        return makers[kind]()
    if name == "compressed":  # Given one, the call ignores its other output.
        return [None]
    if kind.endswith("_fn"):
        return [FAILING]
    if name == "path":
        (folder / "model").write_bytes(FILES[0].read_bytes())
        return [bytes(folder / "model")]
    if kind == "char*" and name in VALUES:
        texts = [text for text in VALUES[name] if isinstance(text, bytes)]
        return [ctypes.create_string_buffer(text, 256) for text in texts]
    if name == "names":
        return [(c_char_p * 1)(b"n_features")]
    if name == "labels" and kind == "char**":
        return [(c_char_p * ROOM)(*[b"x"] * ROOM)]
    if kind.endswith("*"):
        return [address(buffer_for(kind, name))]
    values = VALUES.get(name, [0.5 if kind == "double" else 3])
    return [SCALARS.get(kind, c_int)(value) for value in values if not isinstance(value, bytes)]


def buffer_for(kind, name):
    if name == "images" and kind == "double**":
        return np.full(ROOM, ROWS.ctypes.data)
    if name in ("indices", "starts", "sources", "origins") and kind != "double*":
        return np.zeros(ROOM, np.int64)
    if name == "missing":
        return np.resize(np.uint8([0, 0, 1]), ROOM)
    if name == "covariance":
        return np.resize(np.eye(D), ROOM)
    if name == "bytes":
        return np.frombuffer(FILES[0].read_bytes().ljust(8 * ROOM), np.uint8).copy()
    return np.full(ROOM, 3) if kind == "int64_t*" else ROWS / 100


def replaced(arguments, i, value):
    return [*arguments[:i], value, *arguments[i + 1 :]]


def with_each_length(parameters, arguments):
    """The arguments, with every short length until one suits or something else is wrong."""
    places = [i for i, (_, name) in enumerate(parameters) if name in LENGTHS]
    for length in range(1, ROOM if places else 2):
        yield replaced(arguments, places[0], c_int64(length)) if places else list(arguments)
        if not any(word in LIBRARY.unnorm_last_error() for word in (b"length", b"cut short")):
            return


def spoil(function, parameters, arguments):
    optional = {*OPTIONAL, OPTIONAL_IN.get(function.__name__)}
    for i, (kind, name) in enumerate(parameters):
        if kind.endswith(("*", "_fn")) and name not in optional:
            assert function(*replaced(arguments, i, None)) != 0, f"a null {name}"
            assert b"null" in LIBRARY.unnorm_last_error().lower(), name
        elif kind == "int64_t" and "stride" not in name:
            for wrong in -1, -(2**63):
                assert function(*replaced(arguments, i, c_int64(wrong))) != 0, f"{name} = {wrong}"


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_all_nulls_and_zeros(name):
    returns, parameters = FUNCTIONS[name]
    zeros = [c_double(0) if kind == "double" else c_int64(0) for kind, _ in parameters]
    status = getattr(LIBRARY, name)(*zeros)
    if returns == "unnorm_status" and any("*" in kind for kind, _ in parameters):
        assert status != 0 and LIBRARY.unnorm_last_error()


WITH_A_STATUS = {name for name, (returns, _) in FUNCTIONS.items() if returns == "unnorm_status"}


@pytest.mark.parametrize("name", sorted(WITH_A_STATUS - NEED_A_BLOCK))
def test_one_bad_argument(name, tmp_path):
    function, parameters, n_successes = getattr(LIBRARY, name), FUNCTIONS[name][1], 0
    for chosen in itertools.product(*(candidates(*each, tmp_path) for each in parameters)):
        for arguments in with_each_length(parameters, chosen):
            if function(*arguments) == 0:
                spoil(function, parameters, arguments)
                n_successes += 1
                break
    assert n_successes, LIBRARY.unnorm_last_error()
