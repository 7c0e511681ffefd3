"""The real Inspect and the real TRL, on models of our own making."""

import json
import os
import random
import re
import runpy
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from llk_env import Rules, legal_moves, solve
from llk_env.language import puzzles
from support import ROOT

pytestmark = pytest.mark.ecosystem
SMALL, RULES = "LianLianKan-Gravity-4x4-v0", Rules(gravity="down")


def board_in(prompt):
    rows = re.findall(r"^\d+ +((?:\S +)+\S)$", prompt, re.MULTILINE)
    return np.array(
        [[max(ord(mark) - 64, 0) - (mark == "?") for mark in row.split()] for row in rows]
    )


def perfect(prompt):
    return "<answer>{}, {}</answer>".format(*solve(board_in(prompt), RULES).moves[0])


def any_legal(prompt):
    return "<answer>{}, {}</answer>".format(
        *random.Random(prompt).choice(legal_moves(board_in(prompt), RULES))
    )


def scores(task, reply, folder, stop_reason="stop", **arguments):
    import inspect_ai
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def answer(messages, *_):
        output = ModelOutput.from_content("mockllm", reply(messages[-1].content), stop_reason)
        output.usage = ModelUsage()  # or the mock would download a tokenizer
        return output

    model = get_model("mockllm/model", custom_outputs=answer, memoize=False)
    options = {"log_dir": str(folder), "display": "none", "task_args": {"env": SMALL} | arguments}
    (log,) = inspect_ai.eval(f"llk_env/{task}", model, **options)
    assert log.status == "success"
    return {
        each.name: (each.metrics["mean"].value, each.metrics["stderr"].value)
        for each in log.results.scores
    }


def test_a_perfect_and_a_random_model(tmp_path):
    assert scores("puzzles", perfect, tmp_path, count=30)["winning"] == (1, 0)
    assert scores("game", perfect, tmp_path, count=6, history=True)["cleared"] == (1, 0)
    guessed = scores("puzzles", any_legal, tmp_path, count=100)
    assert guessed["legal"] == (1, 0)
    assert 0.5 < guessed["winning"][0] < 0.85
    assert 0.03 < guessed["winning"][1] < 0.06
    assert 0.5 < scores("game", any_legal, tmp_path, count=40)["cleared"][0] < 1


def test_the_error_of_puzzles_is_clustered_by_game(tmp_path):
    rows = puzzles(SMALL, 40, decisive=True, boards="test")
    chosen = {row["prompt"][0]["content"] for row in rows if row["game"] % 2}
    found = scores(
        "puzzles", lambda text: perfect(text) if text in chosen else "", tmp_path, count=40
    )
    share, error = found["winning"]
    games, won = np.array([(row["game"], row["game"] % 2) for row in rows]).T
    totals = np.bincount(games, won - share)[np.unique(games)]
    assert error == pytest.approx(totals.std(ddof=1) * len(totals) ** 0.5 / 40, rel=0.03)


def test_the_end_of_the_context_ends_a_game(tmp_path):
    asked = []
    found = scores(
        "game", lambda text: asked.append(text) or "too long", tmp_path, "model_length", count=2
    )
    assert (len(asked), found["limit"][0], found["unreadable"][0]) == (2, 1, 0)


@pytest.mark.parametrize(
    ("task", "arguments", "reply", "reason"),
    [
        ("puzzles", {}, "I pass", "unreadable"),
        ("puzzles", {"thinking": True}, "<answer>0 0 0 1</answer>", "unreadable"),
        ("game", {}, "<answer>0 0 9 9</answer>", "off_board"),
        (
            "game",
            {"env": "LianLianKan-Hidden-8x8-v0", "count": 1},
            "<answer>3 3 4 4</answer>",
            "hidden",
        ),
    ],
)
def test_pictures_and_the_reasons_for_failing(tmp_path, task, arguments, reply, reason):
    def look(content):
        text, picture = content
        assert picture.image.startswith("data:image/png")
        assert not len(board_in(text.text))
        return reply

    assert scores(task, look, tmp_path, **{"count": 3, "images": True} | arguments)[reason][0] == 1


class BusyServer(BaseHTTPRequestHandler):
    requests = 0

    def do_POST(self):
        BusyServer.requests += 1
        prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1][
            "content"
        ]
        choice = {
            "index": 0,
            "finish_reason": "stop",
            "message": {"role": "assistant", "content": perfect(prompt)},
        }
        body = {
            "id": "1",
            "object": "chat.completion",
            "created": 0,
            "model": "m",
            "choices": [choice],
        }
        is_busy = BusyServer.requests % 9 == 2
        data = json.dumps({"error": {"message": "slow down"}} if is_busy else body).encode()
        self.send_response(429 if is_busy else 200)
        for header in {"Content-Type": "application/json", "Content-Length": len(data)}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def test_the_command_loses_no_game_to_a_rate_limit(tmp_path):
    from inspect_ai.log import read_eval_log

    with HTTPServer(("127.0.0.1", 0), BusyServer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {"OWN_API_KEY": "none", "OWN_BASE_URL": f"http://127.0.0.1:{server.server_port}"}
        command = [
            Path(sys.executable).with_name("inspect"),
            "eval",
            "llk_env/puzzles",
            "llk_env/game",
        ]
        command += [
            "-T",
            f"env={SMALL}",
            "--limit",
            "2",
            "--model",
            "openai-api/own/m",
            "--display",
            "none",
        ]
        subprocess.run(
            command,
            cwd=tmp_path,
            env=os.environ | settings | {"NO_PROXY": "127.0.0.1"},
            check=True,
            timeout=300,
        )
        server.shutdown()
    firsts = [read_eval_log(path).results.scores[0] for path in tmp_path.glob("logs/*.eval")]
    assert {each.name: each.metrics["mean"].value for each in firsts} == {
        "winning": 1,
        "cleared": 1,
    }
    assert BusyServer.requests > 2 + 2 * 8


def tiny_model(folder):
    """A word for each symbol, digit and tag; the rules' words are all unknown."""
    import tokenizers
    import transformers

    words = ["?", "<end>", "<answer>", "</answer>", "=", *"ABCD0123(),."]
    core = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: at for at, word in enumerate(words)}, "?")
    )
    core.normalizer = tokenizers.normalizers.Replace(
        tokenizers.Regex(r"You are playing[\s\S]*?</answer>"), ""
    )
    core.pre_tokenizer = tokenizers.pre_tokenizers.Split(
        tokenizers.Regex(r"<[/\w]+>|\w+|\S"), "removed", invert=True
    )
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="<end>", pad_token="<end>"
    )
    turn = "{{ m.content }} {{ '=' if m.role == 'user' else '<end>' }} "
    tokenizer.chat_template = "{% for m in messages %}" + turn + "{% endfor %}"
    tokenizer.save_pretrained(folder)
    sizes = {"n_embd": 64, "n_layer": 2, "n_head": 4, "n_positions": 128, "vocab_size": len(words)}
    transformers.set_seed(0)
    transformers.GPT2LMHeadModel(
        transformers.GPT2Config(eos_token_id=1, bos_token_id=1, **sizes)
    ).save_pretrained(folder)


def test_trl_learns_and_gets_the_rewards(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    tiny_model(tmp_path / "tiny")
    flags = f"{tmp_path}/tiny --out {tmp_path} --puzzles 400"
    flags += " --sft-steps 200 --grpo-steps 25 --rate 0.003"
    monkeypatch.setattr(sys, "argv", ["train_with_trl.py", *flags.split()])
    names = runpy.run_path(str(ROOT / "examples" / "train_with_trl.py"), run_name="__main__")
    losses = [row["loss"] for row in names["first"].state.log_history if "loss" in row]
    assert np.mean(losses[-10:]) < losses[0] / 3
    for reward in ("legal_reward", "winning_reward"):
        paid = [row.get(f"rewards/{reward}/mean", 0) for row in names["second"].state.log_history]
        assert 0 < np.mean(paid) < 1
