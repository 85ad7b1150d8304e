"""Many ways to ask each thing: the question parser and HIS-GPT are trained on them."""
