"""One module for each part of the console. Its `urlpatterns` go under /console/SLUG/, its `navigation` in the menus."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any


@cache
def collect(name: str) -> list[Any]:
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return [item for module in modules for item in getattr(module, name, ())]
