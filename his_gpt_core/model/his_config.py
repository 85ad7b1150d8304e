"""A released import path."""

from his_gpt_core.model.his_gpt.config import *
