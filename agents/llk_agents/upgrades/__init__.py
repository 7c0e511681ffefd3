"""Brings what earlier releases stored to today's form, so that no other code needs to know it.

Each format has one function, which its reader calls. Pickles and some zips cannot be mended as
they are read, so `llk migrate` converts those.
"""
