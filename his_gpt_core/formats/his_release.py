"""A released import path."""

from his_gpt_core.formats.datasets.his_release import *
