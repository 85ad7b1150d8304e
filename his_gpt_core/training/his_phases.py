"""A released import path."""

from his_gpt_core.training.his_gpt.phases import *
