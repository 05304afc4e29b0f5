"""LatticeICA with scikit-learn's conventions, without depending on scikit-learn."""

import inspect
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bssgui.core.errors import InputError
from bssgui.core.lattice.analysis import analyse
from bssgui.core.lattice.matrices import inverse
from bssgui.core.lattice.options import LatticeOptions

_BLOCK = 16384


class NotFittedError(InputError, AttributeError):
    """`fit` has not been called yet."""


class LatticeICA:
    """Separates two instantaneous mixtures by the geometry of their scatter plot.

    `refine=False` gives the paper's result. `rows`, `columns`, `threshold` (TH), `radius` (in
    mean distances from the centre) and `max_points` set its lattice; None is automatic.

    After `fit`:

    - `mixing_`, `(2, 2)`: the ICA axes as columns, for sources of unit variance.
    - `components_`, `(2, 2)`: its inverse, which unmixes.
    - `mean_`, `(2,)`: the centre of the samples, without the outliers.
    - `points_`, `(4, 2)`: the paper's P1 to P4, or None if too few cells were kept.
    - `doubt_`: why the axes cannot be trusted, also raised as a `UserWarning`, or None.
    """

    def __init__(
        self,
        refine: bool = True,
        *,
        rows: int | None = None,
        columns: int | None = None,
        threshold: int | None = None,
        radius: float | None = None,
        max_points: int | None = None,
    ) -> None:
        self.refine = refine
        self.rows = rows
        self.columns = columns
        self.threshold = threshold
        self.radius = radius
        self.max_points = max_points

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Finds the axes of `X`, `(n_samples, 2)`. `y` is ignored."""
        if not isinstance(self.refine, bool | np.bool_):
            raise InputError(f"refine must be True or False, not {self.refine!r}.")
        options = LatticeOptions(
            self.rows, self.columns, self.threshold, self.radius, self.max_points
        )
        analysis = analyse(_two_columns(X), options)
        estimate = analysis.estimate(self.refine)
        if estimate.mixing is None:
            raise InputError(estimate.doubt)
        self.mixing_ = estimate.mixing
        self.components_ = inverse(estimate.mixing)
        self.mean_ = analysis.cloud.mean
        self.points_ = analysis.lattice.points if len(analysis.lattice.points) == 4 else None
        self.doubt_ = estimate.doubt
        self.n_features_in_ = 2
        if estimate.doubt:
            warnings.warn(estimate.doubt, stacklevel=2)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The sources, `(n_samples, 2)`. Float32 stays float32."""
        samples = self._checked(X)
        return _mapped(samples, self.mean_, self.components_, np.zeros(2))

    def fit_transform(self, X: ArrayLike, y: object = None) -> np.ndarray:
        return self.fit(X).transform(X)

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Mixes the sources `X` again."""
        sources = self._checked(X)
        return _mapped(sources, np.zeros(2), self.mixing_, self.mean_)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array(["latticeica0", "latticeica1"], object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise InputError(f"LatticeICA has no parameter {min(unknown)!r}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if value is not defaults[name].default
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, so it is there to be imported.
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=["float64", "float32"]),
        )

    def _checked(self, X: ArrayLike) -> np.ndarray:
        if not hasattr(self, "mixing_"):
            raise NotFittedError("This LatticeICA is not fitted yet: call fit first.")
        samples = _two_columns(X)
        if not np.isfinite(samples).all():
            raise InputError("The samples include NaN or infinite values.")
        return samples


def _mapped(
    points: np.ndarray, before: np.ndarray, matrix: np.ndarray, after: np.ndarray
) -> np.ndarray:
    """`(points - before) @ matrix.T + after` in double precision, a cacheful at a time."""
    mapped = np.empty(points.shape, points.dtype)
    for start in range(0, len(points), _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = matrix @ np.subtract(points[rows].T, before[:, None], order="C")
        for column in range(2):
            mapped[rows, column] = block[column] + after[column]
    return mapped


def _two_columns(X: ArrayLike) -> np.ndarray:
    if hasattr(X, "toarray"):
        raise InputError("LatticeICA takes dense arrays, not sparse ones.")
    samples = np.asarray(X)
    if samples.dtype.kind == "c":
        raise InputError("Complex data not supported: LatticeICA takes real samples.")
    if samples.ndim != 2 or samples.shape[1] != 2:
        hint = " Transpose it." if samples.ndim == 2 and len(samples) == 2 else ""
        raise InputError(f"X must have the shape (n_samples, 2), not {samples.shape}.{hint}")
    try:
        return samples if samples.dtype == np.float32 else samples.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must hold only numbers: {error}.") from None
