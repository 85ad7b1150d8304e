"""The steps by which `space/areas.py` divides the floor into areas."""
