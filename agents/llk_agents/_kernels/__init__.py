"""Compiled parts of the policies. They call the rules in `llk_env._kernels`, and add none."""
