"""HIS-GPT's training. `his_gpt_stage.py` runs it, and is the place to start reading."""
