"""`./x.py bench`: what isolation costs. docs/benchmarks.md has the method."""
