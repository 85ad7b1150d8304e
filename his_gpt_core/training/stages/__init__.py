"""The stages of the small networks. `NAME_stage.py` is `his-gpt train NAME`."""
