"""HIS-GPT's training."""
