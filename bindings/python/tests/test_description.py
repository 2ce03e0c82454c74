"""The package reaches all that the library describes, and what it copies from C is as in C."""

import inspect
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import unnorm
from support import ROOT, mixed_sources
from unnorm import _describe, _em, _estimator, _library, _sampling, _storage
from unnorm._arguments import when
from unnorm._base import BaseModel
from unnorm._describe import describe, listed
from unnorm._library import Int, Text, function
from unnorm._model import Model

D = 100
KINDS = listed(function("kind_name", Int, returns=Text))
CLASSES = sorted(
    {cls for cls in _storage._classes(BaseModel) if "_kind" in vars(cls)}, key=lambda c: c.__name__
)
every_class = pytest.mark.parametrize("cls", CLASSES)

#: The options that are no parameter, each with arguments that move it from its default.
INDIRECT = {
    ("exponential_family", "lower"): {"family": "polynomial", "domain": (0, 1)},
    ("exponential_family", "upper"): {"family": "polynomial", "domain": (0, 1)},
    ("exponential_family", "gap"): {"family": "potts", "gap": 0},
    ("gaussian_mixture", "variance_floor"): {"reg_covar": 0.1},
    ("ica", "variance_kept"): {"n_components": 0.5},
    ("pca", "dimension"): {"n_components": "mle"},
    ("pca", "variance_kept"): {"n_components": 0.5},
    ("student_mixture", "variance_floor"): {"reg_covar": 0.1},
}
#: The options that no argument sets, and why.
UNREACHED = {("pca", "divisor"): "it is n - 1 in fit, as in scikit-learn, and n in fit_covariance"}
#: The defaults that are not the library's, and why.
OWN_DEFAULTS = {
    ("ExponentialFamily", "family"): "C's constructor always names a family",
    ("ISA", "epsilon"): "likelihood, the default method, suits a sharper peak",
    ("TopographicICA", "epsilon"): "as for ISA",
}


def blank_model(cls, **parameters):
    required = (np.dot, [1.0]) if cls is unnorm.CustomEnergy else ()
    estimator = cls(*required, **parameters)
    estimator._shape_to_fit = (10, 10)
    return estimator._blank_model(D)


def value_of(model, name):
    return (model.choice if describe(model.kind).options[name].choices else model.number)(name)


def test_every_kind_has_a_public_class():
    assert {cls._kind for cls in CLASSES} == set(KINDS)
    assert {cls.__name__ for cls in CLASSES} <= {*unnorm.__all__, *unnorm.vision.__all__}


@pytest.mark.parametrize("kind", KINDS)
def test_every_option_has_a_parameter(kind):
    classes = [cls for cls in CLASSES if cls._kind == kind]
    direct = {setting.name for cls in classes for setting in cls._settings() if setting.option}
    others = {name for owner, name in INDIRECT | UNREACHED if owner == kind}
    assert set(describe(kind).options) - direct == others
    for name in (name for owner, name in INDIRECT if owner == kind):
        model = blank_model(classes[0], **INDIRECT[kind, name])
        assert value_of(model, name) != describe(kind).options[name].default


def other_value(setting):
    """A value of the parameter that should move its option from the default."""
    option = setting.option
    if setting.switch:
        return option.default == setting.switch.off
    if setting.name == "domain":
        return "real"
    if option.choices:
        return next(choice for choice in option.choices[1:] if choice != option.default)
    return int(option.default) + 1 if setting.is_whole else abs(option.default) / 2 or 0.5


@every_class
def test_each_parameter_sets_its_option_and_is_read_back(cls):
    assert set(cls._c_names) <= {setting.parameter for setting in cls._settings()}
    for setting in filter(lambda setting: setting.option, cls._settings()):
        value = other_value(setting)
        model = blank_model(cls, **{setting.parameter: value})
        assert value_of(model, setting.name) != setting.option.default
        assert cls._parameters_of(model)[setting.parameter] == value


@every_class
def test_defaults_are_the_librarys(cls):
    model, options = blank_model(cls), describe(cls._kind).options
    differing = {name for name in options if value_of(model, name) != options[name].default}
    assert differing == {name for owner, name in OWN_DEFAULTS if owner == cls.__name__}


def test_the_default_filter_size_is_the_librarys():
    model = Model.create("random_field", n_features=D, height=10, width=10)
    assert model.size("filter_size") == unnorm.MarkovRandomField().filter_size


@every_class
def test_every_array_is_a_documented_attribute_or_is_declared_not_to_be(cls):
    arrays = set(describe(cls._kind).arrays)
    declared = {array.name: name for name, array in cls._array_attributes().items()}
    assert {*declared, *cls._unexposed_arrays} <= arrays
    for name in arrays - set(cls._unexposed_arrays):
        attribute = cls._attribute_names().get(name, f"{name}_")
        attribute = {"precision_factors_": "precisions_cholesky_"}.get(attribute, attribute)
        assert hasattr(cls, attribute)
        assert re.search(rf"\b{attribute}\b", cls.__doc__), f"{attribute} is not documented"


def test_copied_enumerations_are_those_of_the_headers():
    headers = "".join(path.read_text() for path in (ROOT / "include/unnorm").glob("*.h"))
    in_c = {name: int(code) for name, code in re.findall(r"UNNORM_(\w+) = (\d+)", headers)}
    statuses = [name for name in vars(_library) if re.fullmatch(r"OK|CANCELLED|ERROR_\w+", name)]
    roles = "STRUCTURAL", "OF_FIT", "AFTER_FIT"
    copied = {
        **{name: getattr(_library, name) for name in statuses},
        **{f"OPTION_{name}": getattr(_describe, name) for name in roles},
        **{name.upper(): code for code, name in enumerate(_em.CRITERIA)},
        "STOP_CONVERGED": _estimator._STOP_CONVERGED,
        "WARNING_NOT_CONVERGED": _estimator._WARNING_NOT_CONVERGED,
        "WHEN_CHEAP": when("", "auto"),
        "WHEN_POSSIBLE": when("", True),
        "NEVER": when("", False),
        "FLOAT": True,
    }
    assert copied == {name: in_c[name] for name in copied}


def test_the_header_of_a_file_is_as_the_library_writes_it():
    contents = Model.create("pca", n_features=2).to_bytes()
    assert contents.startswith(_storage._MAGIC)
    assert contents[_storage._HEADER_BYTES :].startswith(b"pca\0")


def test_the_samplers_defaults_are_the_librarys():
    model = unnorm.OvercompleteICA(3, random_state=0).fit(mixed_sources(500, 2)[0])
    own = model._run_chains(600, _sampling._Sampler(0))
    assert_array_equal(model.sample_chains(600).samples, own.samples)
    chains, annealing = (
        inspect.signature(method).parameters
        for method in (model.sample_chains, model.estimate_log_partition)
    )
    assert all(chains[name] == annealing[name] for name in ("n_chains", "n_warmup"))
