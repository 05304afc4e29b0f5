"""LatticeICA with scikit-learn's conventions, without depending on scikit-learn."""

import inspect
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bssgui.core.errors import InputError
from bssgui.core.lattice.components import mapped
from bssgui.core.lattice.options import MAX_COMPONENTS, LatticeOptions
from bssgui.core.lattice.survey import NOT_FINITE
from bssgui.core.lattice.unmixing import unmix
from bssgui.core.settings import Knob

_COMPONENTS = Knob("n_components", "", 1, MAX_COMPONENTS, 1, "")
_MAX_FEATURES = 1024


class NotNumbersError(InputError, TypeError):
    """An array holds something other than numbers."""


class NotFittedError(InputError, AttributeError):
    """`fit` has not been called yet."""


class LatticeICA:
    """Separates instantaneous mixtures by the geometry of their scatter plot.

    `refine=False` gives the paper's result. `rows`, `columns`, `threshold` (TH), `radius` (in
    mean distances from the centre) and `max_points` set its lattice; None is automatic. There is
    one source for each column, unless `n_components` keeps only so many principal components.

    After `fit`:

    - `mixing_`, `(n_features, n_components)`: the axes as columns, for sources of unit variance.
    - `components_`, `(n_components, n_features)`: its inverse, which unmixes.
    - `mean_`, `(n_features,)`: the centre of the samples, without the outliers.
    - `points_`: the paper's P1, P2, …, two rows for each source. None if too few cells were kept,
      or if three or more sources were refined, which needs no cells.
    - `doubt_`: why the axes cannot be trusted, also raised as a `UserWarning`, or None.
    """

    def __init__(
        self,
        refine: bool = True,
        *,
        n_components: int | None = None,
        rows: int | None = None,
        columns: int | None = None,
        threshold: int | None = None,
        radius: float | None = None,
        max_points: int | None = None,
    ) -> None:
        self.refine = refine
        self.n_components = n_components
        self.rows = rows
        self.columns = columns
        self.threshold = threshold
        self.radius = radius
        self.max_points = max_points

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Finds the axes of `X`, `(n_samples, n_features)`. `y` is ignored."""
        if not isinstance(self.refine, bool | np.bool_):
            raise InputError(f"refine must be True or False, not {self.refine!r}.")
        options = LatticeOptions(
            self.rows, self.columns, self.threshold, self.radius, self.max_points
        )
        samples = _matrix(X)
        found = unmix(samples, options, self.refine, self._count_sources(samples.shape))
        self.mixing_, self.components_, self.mean_ = found.mixing, found.components, found.mean
        self.points_ = None if self.refine and len(found.components) > 2 else found.points
        self.doubt_ = found.doubt
        self.n_features_in_ = samples.shape[1]
        if found.doubt:
            warnings.warn(found.doubt, stacklevel=2)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The sources, `(n_samples, n_components)`. Float32 stays float32."""
        return mapped(self._checked(X, axis=0), self.mean_, self.components_)

    def fit_transform(self, X: ArrayLike, y: object = None) -> np.ndarray:
        return self.fit(X).transform(X)

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Mixes the sources `X` again."""
        sources = self._checked(X, axis=1)
        return mapped(sources, np.zeros(sources.shape[1]), self.mixing_, self.mean_)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        count = len(self.components_) if hasattr(self, "mixing_") else self.n_components or 2
        return np.array([f"latticeica{k}" for k in range(count)], object)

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

    def _count_sources(self, shape: tuple[int, ...]) -> int:
        n_samples, n_features = shape
        hint = " Transpose it if its rows are the channels." * (n_samples < n_features)
        if self.n_components is not None:
            _COMPONENTS.check(self.n_components)
        elif not 2 <= n_features <= MAX_COMPONENTS:
            raise InputError(
                f"X has the shape {shape}, so n_features = {n_features}. LatticeICA takes 2 to "
                f"{MAX_COMPONENTS} columns, or n_components to say how many to find.{hint}"
            )
        if n_features > _MAX_FEATURES:
            raise InputError(f"X has {n_features:,} columns, but the limit is 1,024.{hint}")
        return int(self.n_components or n_features)

    def _checked(self, X: ArrayLike, axis: int) -> np.ndarray:
        """`X`, if it has a column for each channel (`axis` 0 of `mixing_`) or each source (1)."""
        if not hasattr(self, "mixing_"):
            raise NotFittedError("This LatticeICA is not fitted yet: call fit first.")
        samples, wanted = _matrix(X), self.mixing_.shape[axis]
        if samples.shape[1] != wanted:
            raise InputError(
                f"X has {samples.shape[1]} features, but LatticeICA is expecting {wanted} features "
                "as input."
            )
        if not np.isfinite(samples).all():
            raise InputError(NOT_FINITE)
        return samples


def _matrix(X: ArrayLike) -> np.ndarray:
    """scikit-learn's checks look for some of the words in these errors."""
    if hasattr(X, "toarray"):
        raise InputError("LatticeICA takes dense arrays, not sparse ones.")
    samples = np.asarray(X)
    if samples.dtype.kind == "c":
        raise InputError("Complex data not supported: LatticeICA takes real samples.")
    if samples.ndim != 2:
        raise InputError(
            f"Reshape your data: X needs the shape (n_samples, n_features), not {samples.shape}."
        )
    if not samples.shape[1]:
        raise InputError(
            f"X has 0 feature(s) (shape={samples.shape}) while a minimum of 2 is required."
        )
    try:
        return samples if samples.dtype == np.float32 else samples.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise NotNumbersError(f"X must hold only numbers: {error}.") from None
