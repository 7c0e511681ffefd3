"""Draws the manual's picture of Pixels: python tools/draw_pixels.py docs/images/pixels.png."""

import sys

import gymnasium as gym
import numpy as np
from PIL import Image

from llk_env.wrappers import Pixels

if __name__ == "__main__":
    env = gym.make("LianLianKan-Gravity-6x6-v0")
    large, small = Pixels(env, 48, labels=True).reset(seed=0)[0], Pixels(env).reset(seed=0)[0]
    enlarged = small.repeat(6, axis=0).repeat(6, axis=1)
    beside = np.pad(enlarged, ((48, 0), (24, 0), (0, 0)), constant_values=255)
    Image.fromarray(np.hstack([large, beside])).save(sys.argv[1])
