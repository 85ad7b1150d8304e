"""A released import path."""

from his_gpt_core.answering.generation.his_gpt import *
