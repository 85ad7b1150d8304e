"""A released import path."""

from his_gpt_core.formats.motion.motion_file import *
