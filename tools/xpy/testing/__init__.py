"""`./x.py test`."""
