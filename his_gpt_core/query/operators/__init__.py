"""Every operator, declared once: its annotations are its types, and its docstring is its help."""

import importlib
import pkgutil

from his_gpt_core.query.context import LANGUAGE

__all__ = ["LANGUAGE"]

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
