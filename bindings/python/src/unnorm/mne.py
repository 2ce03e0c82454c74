"""ICA of MNE-Python's recordings. It needs MNE: ``pip install "unnorm[mne]"``."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ._arguments import Array, whole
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
    empty.pick("data" if picks is None else picks, exclude="bads", verbose=False)
    kinds = dict(zip(empty.ch_names, empty.get_channel_types(), strict=True))
    chosen = [i for i, name in enumerate(info.ch_names) if kinds.get(name, "ref_meg") != "ref_meg"]
    if not chosen:
        raise ValueError("picks leaves only MEG reference channels, which ICA does not use")
    return chosen


def _signals(recording: Any, channels: list[int], decim: int, skip_bad: bool) -> Array:
    """A copy of the samples to fit, with a row for each channel."""
    if isinstance(recording, _mne().io.BaseRaw):
        bad = "omit" if skip_bad else None
        signals = recording.get_data(channels, reject_by_annotation=bad, verbose=False)
        return np.array(signals[:, ::decim], float, order="C")
    epochs = recording.get_data(channels, verbose=False)[..., ::decim]
    if skip_bad and len(epochs):
        notes = recording.get_annotations_per_epoch()
        epochs = epochs[[not any(n[2].lower().startswith("bad") for n in own) for own in notes]]
    return np.array(epochs.swapaxes(0, 1), float, order="C").reshape(len(channels), -1)


def _scales(signals: Array, info: Any) -> Array:
    """For each channel, the root mean variance of the channels of its type."""
    if signals.shape[1] < 2:
        raise ValueError(
            f"only {signals.shape[1]} samples are left to fit; the rest are annotated as bad, or "
            "were dropped"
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
    decim: int | None = None,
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
        are left out unless they are named; MEG reference channels always are.
    decim : int, optional
        Use only one sample in this many.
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
    signals = _signals(raw_or_epochs, channels, step, reject_by_annotation)
    scales = _scales(signals, info)
    _warn_of_preparation(raw_or_epochs)
    signals /= scales
    model.fit(signals.T)
    fitted_to = "raw" if isinstance(raw_or_epochs, mne.io.BaseRaw) else "epochs"
    return _as_mne(model, info, scales, signals.shape[1], fitted_to)
