"""Packages that only some calls need."""

import importlib
from typing import Any


def require(module: str, extra: str) -> Any:
    """Imports the module, or says which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"this needs {module}: pip install 'warpwise[{extra}]'") from error
