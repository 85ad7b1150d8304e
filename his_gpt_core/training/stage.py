"""A released import path."""

from his_gpt_core.training.loop.stage import *
