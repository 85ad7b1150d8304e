"""Prints the requirements of the installed project's named extras, one a line."""

import sys
from importlib.metadata import requires

from packaging.requirements import Requirement

extras = sys.argv[1:]
for requirement in map(Requirement, requires("his_gpt_ros") or ()):
    marker = requirement.marker
    if marker and any(marker.evaluate({"extra": extra}) for extra in extras):
        requirement.marker = None
        print(requirement)
