"""Prints the requirements of the installed project's named extras, one a line."""

import sys
from importlib.metadata import requires

from packaging.requirements import Requirement

for requirement in map(Requirement, requires("his_gpt_ros") or ()):
    if requirement.marker and any(
        requirement.marker.evaluate({"extra": extra}) for extra in sys.argv[1:]
    ):
        requirement.marker = None
        print(requirement)
