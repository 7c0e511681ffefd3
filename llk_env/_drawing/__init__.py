"""Text and pictures of a game. Only `frames`, `faces` and their helpers import pygame."""
