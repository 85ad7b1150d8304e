"""A released import path."""

from his_gpt_core.training.his_gpt.his_gpt_stage import run
from his_gpt_core.training.his_gpt.options import HisOptions as Options
