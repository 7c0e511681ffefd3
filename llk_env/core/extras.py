"""Says which extra to install when a feature needs one."""

import importlib.util

_MODULES = {
    "render": ("pygame",),
    "train": ("torch", "sb3_contrib", "safetensors"),
    "rllib": ("ray", "torch"),
    "datasets": ("minari", "h5py"),
    "jax": ("jax",),
    "inspect": ("inspect_ai",),
}


class MissingExtraError(ImportError):
    pass


def require(extra: str, feature: str, *modules: str) -> None:
    """Checks for an extra's main modules, or for the given ones, without importing them."""
    for module in modules or _MODULES[extra]:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f"{feature} needs the '{extra}' extra of llk-env ({module} is missing). "
                f'In a clone, run: pip install ".[{extra}]"'
            )
