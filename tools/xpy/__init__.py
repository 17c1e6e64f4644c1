"""The modules behind x.py."""
