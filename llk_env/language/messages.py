"""Chat messages, and files of them with a folder of pictures beside."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from llk_env.core import targets
from llk_env.core.types import Array, Move
from llk_env.core.writing import whole_file

Message = dict[str, Any]


def answer(move: Move) -> str:
    """Writes a move in the form that the instructions ask for."""
    return f"<answer>{move[0]}, {move[1]}</answer>"


def exchange(prompt: str, reply: str, has_image: bool) -> list[Message]:
    """Makes the user's message, and the assistant's."""
    contents: list[Any] = [prompt, reply]
    if has_image:
        contents = [[{"type": "text", "text": text}] for text in contents]
        contents[0].insert(0, {"type": "image", "text": None})
    roles = zip(("user", "assistant"), contents, strict=True)
    return [{"role": role, "content": content} for role, content in roles]


def check_target(
    target: Path, overwrite: bool, arguments: Mapping[str, Any], has_images: bool
) -> None:
    """Checks a file of chats or puzzles before any work. `arguments` are the environment's."""
    targets.check_target(target, overwrite, arguments)
    images = _images_of(target)
    if has_images and images.exists() and not images.is_dir():
        raise ValueError(f"{images} is a file, but the pictures need a folder of that name")


def _images_of(target: Path) -> Path:
    return target.with_name(f"{target.stem}-images")


def save_image(frame: Array, target: Path) -> str:
    """Saves a picture, and returns its path relative to the file `target`.

    It is named after its content, so that writing a file anew never spoils the old one's pictures.
    """
    from PIL import Image

    name = f"{_images_of(target).name}/{hashlib.sha256(frame.tobytes()).hexdigest()[:20]}.png"
    (target.parent / name).parent.mkdir(exist_ok=True)
    with whole_file(target.parent / name) as file:
        Image.fromarray(frame).save(file, "PNG")
    return name
