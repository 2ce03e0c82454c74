"""ICA of MNE-Python's recordings. It needs MNE: ``pip install "unnorm[mne]"``."""

import math
import tempfile
import warnings
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from ._arguments import Array, real, whole
from ._estimator import FitWarning
from ._ica import ICA

__all__ = ["fit_ica"]

#: MNE's meaning of ``n_components=None``. It drops directions that hold only quantisation noise.
_NEARLY_ALL = 0.999999


def _mne() -> Any:
    try:
        import mne
    except ImportError:
        raise ImportError('unnorm.mne needs MNE: pip install "unnorm[mne]"') from None
    return mne


def _picked_channels(info: Any, picks: Any) -> list[int]:
    """In the recording's order, which is the one that ``ICA.apply`` reads them in."""
    empty = _mne().io.RawArray(np.zeros((info["nchan"], 1)), info, verbose=False)
    if picks is None and set(empty.pick("data", verbose=False).ch_names) <= set(info["bads"]):
        raise ValueError("every data channel is marked as bad")
    empty.pick("data" if picks is None else picks, exclude="bads", verbose=False)
    kinds = dict(zip(empty.ch_names, empty.get_channel_types(), strict=True))
    allowed = {"eog", "ref_meg", *empty.get_channel_types(only_data_chs=True)}
    if others := sorted(set(kinds.values()) - allowed):
        raise ValueError(
            f"picks includes {' and '.join(others)} channels, which removing a source would "
            "change; pick only data and EOG channels"
        )
    chosen = [i for i, name in enumerate(info.ch_names) if kinds.get(name, "ref_meg") != "ref_meg"]
    if not chosen:
        raise ValueError("picks leaves only MEG reference channels, which ICA does not use")
    return chosen


def _sample_at(raw: Any, name: str, when: object) -> int:
    """A whole number counts samples, and any other seconds."""
    if not 0 <= (number := real(name, when)) < math.inf:
        raise ValueError(f"{name} must be finite and not negative, not {when!r}")
    return int(number if isinstance(when, Integral) else raw.time_as_index(number)[0])


def _raw_samples(raw: Any, channels: list[int], start: object, stop: object, omit: bool) -> Any:
    first = 0 if start is None else _sample_at(raw, "start", start)
    past = raw.n_times if stop is None else min(_sample_at(raw, "stop", stop), raw.n_times)
    if first >= past:
        raise ValueError(f"start is sample {first} and stop is sample {past}, so none lies between")
    return raw.get_data(channels, first, past, "omit" if omit else None, verbose=False)


def _epoch_samples(epochs: Any, channels: list[int], omit: bool) -> Any:
    samples = epochs.get_data(channels, verbose=False)
    if not (omit and len(samples)):
        return samples
    notes = epochs.get_annotations_per_epoch()
    return samples[[not any(note[2].lower().startswith("bad") for note in own) for own in notes]]


def _windows(signals: Array, seconds: float, rate: float) -> Array:
    """The signals as epochs of that length, less any samples that are left over."""
    if not 0 < real("tstep", seconds) < math.inf:
        raise ValueError(f"tstep must be positive and finite, not {seconds!r}")
    length = math.ceil(seconds * rate)
    count = signals.shape[1] // length
    return signals[:, : count * length].reshape(len(signals), count, length).swapaxes(0, 1)


def _limits(name: str, by_type: Mapping[str, float] | None, info: Any, absent: float) -> Array:
    """Each channel's limit."""
    kinds, given = info.get_channel_types(), {} if by_type is None else by_type
    if not isinstance(given, Mapping):
        raise TypeError(f"{name} must be a dict such as {{'eeg': 2e-4}}, not {by_type!r}")
    for kind, limit in given.items():
        if kind not in kinds:
            raise ValueError(
                f"{name} has a limit for {kind!r}, but only these types of channel are fitted: "
                + ", ".join(sorted(set(kinds)))
            )
        if not real(f"{name}[{kind!r}]", limit) >= 0:
            raise ValueError(f"{name}[{kind!r}] must not be negative, but is {limit!r}")
    return np.array([given.get(kind, absent) for kind in kinds], float)


def _within_limits(epochs: Array, least: Array, most: Array) -> Array:
    """The epochs in which every channel's peak-to-peak amplitude is within its limits."""
    amplitudes = np.ptp(epochs, axis=2)
    kept: Array = epochs[~((amplitudes < least) | (amplitudes > most)).any(axis=1)]
    if len(epochs) and not len(kept):
        raise ValueError(
            "reject and flat leave no samples to fit; their limits are peak to peak, in the "
            "channels' units, such as volts and teslas"
        )
    return kept


def _joined(epochs: Array) -> Array:
    """A copy, with a row for each channel."""
    if np.iscomplexobj(epochs):
        raise ValueError("the recording is complex; fit ICA before apply_hilbert")
    return np.array(epochs.swapaxes(0, 1), float, order="C").reshape(epochs.shape[1], -1)


def _scales(signals: Array, info: Any) -> Array:
    """For each channel, the root mean variance of the channels of its type."""
    if signals.shape[1] < 2:
        raise ValueError(
            f"only {signals.shape[1]} samples are left to fit; the rest are annotated as bad, "
            "were dropped, or do not fill one tstep"
        )
    for name, signal in zip(info.ch_names, signals, strict=True):
        if not np.isfinite(signal).all():
            raise ValueError(
                f"channel {name!r} holds NaN or infinity; mark it as bad, or annotate those spans "
                "with mne.preprocessing.annotate_nan"
            )
    variances = np.array([np.var(signal - signal[0]) for signal in signals])
    kinds, scales = np.array(info.get_channel_types()), np.empty((len(signals), 1))
    for kind in dict.fromkeys(kinds.tolist()):
        if not variances[kinds == kind].any():
            raise ValueError(f"every {kind} channel is flat; mark them as bad, or pick others")
        scales[kinds == kind] = np.sqrt(variances[kinds == kind].mean())
    return scales


def _warn_of_preparation(recording: Any) -> None:
    if not recording.info["highpass"]:
        message = "the recording has no high-pass filter, and drifts spoil ICA; filter it at 1 Hz"
        warnings.warn(message, FitWarning, stacklevel=3)
    if getattr(recording, "baseline", None) is not None:
        message = "baseline correction adds steps between epochs; make them with baseline=None"
        warnings.warn(message, FitWarning, stacklevel=3)


def _as_mne(model: ICA, info: Any, scales: Array, n_samples: int, fitted_to: str) -> Any:
    mne = _mne()
    axes, variances = model._model.get("axes"), model._model.get("variances")
    (rank, n_channels), n_sources = axes.shape, len(model.components_)
    ica = mne.preprocessing.ICA(n_sources if n_sources > 1 else None, verbose=False)
    ica.method, ica.fit_params = "unnorm", {"potential": model.potential}
    ica.current_fit, ica.ch_names, ica.reject_ = fitted_to, info.ch_names, None
    ica.n_samples_, ica.n_iter_ = n_samples, int(model.n_iter_)
    ica.pre_whitener_, ica.pca_mean_ = scales, np.array(model.mean_)
    # MNE rebuilds a recording from these rows alone, so they must span all channels.
    ica.pca_components_ = np.vstack([axes, np.linalg.svd(axes)[2][rank:]])
    ica.pca_explained_variance_ = np.pad(variances, (0, n_channels - rank))
    ica.unmixing_matrix_ = model.components_ @ axes[:n_sources].T
    # Only MNE's reader completes the object's private state through the public interface.
    ica.info = info
    with tempfile.TemporaryDirectory() as folder:
        ica.save(path := Path(folder, "fit-ica.fif"), verbose=False)
        ica = mne.preprocessing.read_ica(path, verbose=False)
    ica.info, ica.ch_names = info, info.ch_names  # The file rounds positions and alters names.
    return ica


def fit_ica(
    raw_or_epochs: Any,
    n_components: int | float | None = None,
    *,
    picks: Any = None,
    start: float | None = None,
    stop: float | None = None,
    decim: int | None = None,
    reject: Mapping[str, float] | None = None,
    flat: Mapping[str, float] | None = None,
    tstep: float = 2.0,
    reject_by_annotation: bool = True,
    **options: Any,
) -> Any:
    """Fit `unnorm.ICA` to a recording, and return it as MNE's own ICA object.

    Each type of channel is first scaled to unit mean variance. The recording is not changed.

    Parameters
    ----------
    raw_or_epochs : mne.io.Raw or mne.Epochs
    n_components : int or float, optional
        How many sources, or the share of the scaled variance to keep; 0.999999 by default.
    picks : optional
        Channel types, names or indices, as in MNE. The default is all data channels. Bad channels
        are left out unless they are named; MEG reference channels always are. EOG channels may be
        added.
    start, stop : int or float, optional
        The part of a Raw to fit: an int counts samples, and a float seconds.
    decim : int, optional
        Use only one sample in this many.
    reject, flat : dict, optional
        For some of the fitted types of channel, the largest and the least peak-to-peak amplitude,
        such as ``{"eeg": 2e-4}``. An epoch in which any channel breaks its limit is left out.
    tstep : float, default=2.0
        For those limits, a Raw is cut into epochs of this many seconds.
    reject_by_annotation : bool, default=True
        Leave out the spans, or the epochs, that have an annotation which begins with "bad".
    **options
        For `unnorm.ICA`, such as ``random_state``, ``ortho`` or ``max_iter``.

    Returns
    -------
    mne.preprocessing.ICA
        Fitted, with its sources in falling order of explained variance. While none is excluded,
        its ``apply`` changes nothing.
    """
    mne = _mne()
    if not isinstance(raw_or_epochs, mne.io.BaseRaw | mne.BaseEpochs):
        raise TypeError(
            f"fit_ica takes MNE's Raw or Epochs, not a {type(raw_or_epochs).__name__}; "
            "unnorm.ICA takes arrays"
        )
    model = ICA(_NEARLY_ALL if n_components is None else n_components, **options)
    if not model.whiten:
        raise ValueError("MNE's ICA always whitens, so whiten=False cannot be used")
    step = 1 if decim is None else whole("decim", decim)
    channels = _picked_channels(raw_or_epochs.info, picks)
    info = mne.pick_info(raw_or_epochs.info, channels, verbose=False)
    # The samples have been through any active projector. Over fewer channels it is another
    # projector, which ``apply`` would run, and so take signal away.
    info["projs"].clear()
    least, most = _limits("flat", flat, info, 0), _limits("reject", reject, info, math.inf)
    if is_raw := isinstance(raw_or_epochs, mne.io.BaseRaw):
        samples = _raw_samples(raw_or_epochs, channels, start, stop, reject_by_annotation)
        samples = samples[:, ::step]
        samples = (
            _windows(samples, tstep, info["sfreq"] / step) if reject or flat else samples[None]
        )
    elif start is None and stop is None:
        samples = _epoch_samples(raw_or_epochs, channels, reject_by_annotation)[..., ::step]
    else:
        raise ValueError("start and stop are for Raw; index or crop the epochs instead")
    signals = _joined(_within_limits(samples, least, most) if reject or flat else samples)
    del samples  # A recording can fill much of the memory.
    scales = _scales(signals, info)
    _warn_of_preparation(raw_or_epochs)
    signals /= scales
    model.fit(signals.T)
    ica = _as_mne(model, info, scales, signals.shape[1], "raw" if is_raw else "epochs")
    if limits := reject or getattr(raw_or_epochs, "reject", None):
        ica.reject_ = {kind: float(limit) for kind, limit in limits.items()}  # For plot_properties.
    return ica
