"""Lets a Hugging Face text model play: python language_model.py google/flan-t5-small.

It needs `pip install transformers torch`.
"""

import argparse
import functools
from typing import Any

import gymnasium as gym
import transformers

from llk_agents import evaluate
from llk_env.wrappers import Text


class LanguageModel:
    def __init__(self, name: str, instructions: str, tokens: int) -> None:
        self.instructions, self.tokens = instructions, tokens
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
        self.continues_prompt = not transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
        if self.continues_prompt:
            self.model: Any = transformers.AutoModelForCausalLM.from_pretrained(name)
        else:
            self.model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
        self.last_reply = ""

    def __call__(self, text: str, info: dict[str, Any]) -> str:
        prompt, is_chat = f"{self.instructions}\n\n{text}", bool(self.tokenizer.chat_template)
        if is_chat:
            chat = [{"role": "user", "content": prompt}]
            prompt = self.tokenizer.apply_chat_template(
                chat, tokenize=False, add_generation_prompt=True
            )
        inputs = self.tokenizer(prompt, return_tensors="pt", add_special_tokens=not is_chat)
        output = self.model.generate(**inputs, max_new_tokens=self.tokens, do_sample=False)[0]
        reply = output[inputs["input_ids"].shape[1] :] if self.continues_prompt else output
        self.last_reply = self.tokenizer.decode(reply, skip_special_tokens=True)
        return self.last_reply


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="its name on Hugging Face, or a folder")
    parser.add_argument("--env", default="LianLianKan-Gravity-6x6-v0")
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--tokens", type=int, default=48, help="the most in a reply")
    parser.add_argument("--list-legal", action="store_true", help="list the legal pairs")
    options = parser.parse_args()

    arguments: dict[str, Any] = {"boards": "valid", "max_illegal": 3}
    wrapper = functools.partial(Text, list_legal=options.list_legal)
    instructions = wrapper(gym.make(options.env, **arguments)).instructions
    player = LanguageModel(options.model, instructions, options.tokens)
    evaluation = evaluate(
        player, options.env, episodes=options.episodes, wrappers=[wrapper], **arguments
    )
    (result,), moves = evaluation.results, sum(game["steps"] for game in evaluation.episodes)
    print(f"last reply: {player.last_reply!r}")
    print(f"legal-move rate: {1 - result['illegal_moves'] / moves:.3f} of {moves} replies")
    print(f"cleared_share: {result['cleared_share']:.3f}")
