"""Puzzles and rewards for training language models. They need no other library.

```python
rows = puzzles("LianLianKan-Inward-6x6-v0", 10, decisive=True)
winning_reward([rows[0]["completion"]], winning=[rows[0]["winning"]])  # [1.0]
```
"""

from llk_env.language.puzzle_rows import Puzzle, puzzles, write_puzzles
from llk_env.language.rewards import legal_reward, winning_reward

__all__ = ["Puzzle", "legal_reward", "puzzles", "winning_reward", "write_puzzles"]
