"""SciPy and Shapely, imported when they are first used, so that the app starts without waiting for them."""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = ["shapely", "sparse", "spatial"]


class _Later:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module(self._module), name)


if TYPE_CHECKING:
    import shapely
    from scipy import sparse, spatial
else:
    shapely, sparse, spatial = _Later("shapely"), _Later("scipy.sparse"), _Later("scipy.spatial")
