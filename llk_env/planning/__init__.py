"""A fast model of the game, for your own planners.

```python
model = Model(env.unwrapped.rules)
children = model.expand(board[None])
best = children.action[children.legal_count.argmax()]
```
"""

from llk_env.kernels.verdicts import LOST, UNDECIDED, WON
from llk_env.planning.beam import Found, beam_search
from llk_env.planning.expansion import Children
from llk_env.planning.model import Generator, Model

__all__ = ["LOST", "UNDECIDED", "WON", "Children", "Found", "Generator", "Model", "beam_search"]
