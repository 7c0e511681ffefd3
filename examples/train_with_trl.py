"""Fine-tunes a language model on puzzles, and then trains it on their rewards with GRPO.

python train_with_trl.py HuggingFaceTB/SmolLM2-135M-Instruct --out runs/language

It needs `pip install trl`, and uses a GPU if there is one.
"""

import argparse
from typing import Any

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from llk_env.language import legal_reward, puzzles, winning_reward

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", help="its name on Hugging Face, or a folder")
parser.add_argument("--env", default="LianLianKan-Gravity-4x4-v0")
parser.add_argument("--out", default="runs/language")
parser.add_argument("--puzzles", type=int, default=2000, help="for each of the two stages")
parser.add_argument("--sft-steps", type=int, default=500)
parser.add_argument("--grpo-steps", type=int, default=200)
parser.add_argument("--rate", type=float, default=1e-4, help="of SFT; GRPO takes a twentieth")
parser.add_argument("--tokens", type=int, default=32, help="the most in a reply")
parser.add_argument("--thinking", action="store_true", help="the chat template opens <think>")
options = parser.parse_args()

has_gpu = torch.accelerator.is_available()
shared: dict[str, Any] = {"use_cpu": not has_gpu, "report_to": "none", "save_strategy": "no"}
shared |= {"bf16": torch.cuda.is_available() and torch.cuda.is_bf16_supported(), "logging_steps": 1}

# First it learns the form of an answer, and which pairs are legal. The loss leaves out the prompt.
lessons = Dataset.from_list(puzzles(options.env, options.puzzles, seed=0))
first = SFTTrainer(
    options.model,
    SFTConfig(
        f"{options.out}/sft",
        max_steps=options.sft_steps,
        learning_rate=options.rate,
        max_length=None,
        **shared,
    ),
    train_dataset=lessons.select_columns(["prompt", "completion"]),
)
first.train()
first.save_model()

# Then it is paid for legal moves, and again for those that keep the win. TRL hands the other
# columns to the rewards.
rows = puzzles(options.env, options.puzzles, seed=1, decisive=True)
second = GRPOTrainer(
    f"{options.out}/sft",
    reward_funcs=[legal_reward, winning_reward],
    args=GRPOConfig(
        f"{options.out}/grpo",
        max_steps=options.grpo_steps,
        learning_rate=options.rate / 20,
        max_completion_length=options.tokens,
        **shared,
    ),
    train_dataset=Dataset.from_list([{**row, "thinking": options.thinking} for row in rows]),
)
second.train()
second.save_model()
print(f"The model is in {options.out}/grpo")
