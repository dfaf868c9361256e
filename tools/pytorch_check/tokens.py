"""The tokeniser of the samples, against Hugging Face's."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from published import published, quiet_transformers
from safetensors.torch import load_file
from session import Session

BOOK = Path(__file__).resolve().parents[2] / "samples/data/opticks/opticks.txt"
PHRASES = [
    "Crème brûlée, naïve Ångström; cafe\u0301 and \ufb01n",
    "日本語のテキスト、中文分词。한국어 문장",
    "👩\u200d👩\u200d👧 🇳🇱 ❤\ufe0f 👍🏽",
    "def f(x):\n\tif x >= 10**3:\r\n        return {'a': x}  # ok\n\n\n",
    "a  b   c    \n  d \u00a0\u2003\u3000\u180e\x85\x1c e   ",
    "I'm sure they'LL say it's 1234567.89, ½, Ⅷ or ٣٤",
    "Привет, мир! γειά שלום مرحبا नमस्ते ไทย",
    "<|im_start|>user\n<|endoftext|> <|im_end|><|im_end",
    "\x00\x04\x7f\U000f0000",
]
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+"
    r"|\s+(?!\S)|\s+"
)
# It has the forms that the templates of Llama 3 and Qwen2.5 use.
TEMPLATE = """{{- bos_token }}
{%- if not tools is defined %}{% set tools = none %}{% endif %}
{#- The first message may be the system's. #}
{%- if messages[0]['role'] == 'system' %}
    {%- set rules = messages[0].content | trim %}
    {%- set messages = messages[1:] %}
{%- else %}
    {%- set rules = "Be \\"brief\\"." %}
{%- endif %}
{% if tools is not none %}{{ tools | tojson(indent=4) }}{% endif %}
{{ rules + '\\n\\n' }}
{% for message in messages %}
  {% if (message.role == 'user') != (loop.index0 % 2 == 0) %}{{ raise_exception('Take turns') }}{% endif %}
  {% if not (message.role == 'tool' or 'tool_calls' in message) and not message.tool_calls %}
    {{ message.role ~ ': ' ~ message['content'] | trim + (eos_token if loop.last else '\\n') -}}
  {% endif %}
{% endfor %}
{%- if add_generation_prompt %}assistant:{% endif %}
"""


def texts() -> list[str]:
    draws, letters = random.Random(0), "".join(PHRASES)
    mixtures = ["".join(draws.choices(letters, k=draws.randrange(40))) for _ in range(500)]
    return [*PHRASES, letters, *mixtures, " " * 5000, "ab" * 5000, BOOK.read_text()[:30000]]


def conversations() -> list[list[dict[str, str]]]:
    roles = ("system", "user", "assistant", "user", "assistant")
    whole = [{"role": role, "content": text} for role, text in zip(roles, PHRASES, strict=False)]
    return [whole[start:end] for start in (0, 1) for end in range(2, 6)]


def variants(original: Path) -> Iterator[tuple[str, Any]]:
    """A published vocabulary, with the settings of other families."""
    from tokenizers import AddedToken, Regex, Tokenizer, normalizers, pre_tokenizers, processors

    for name, behavior, invert in (("Llama 3", "isolated", False), ("GPT-4", "removed", True)):
        tokenizer = Tokenizer.from_file(str(original / "tokenizer.json"))
        tokenizer.model.ignore_merges = not invert
        tokenizer.normalizer = normalizers.NFKC() if invert else normalizers.NFC()
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Split(Regex(LLAMA3_WORDS), behavior, invert),
                pre_tokenizers.ByteLevel(add_prefix_space=invert, use_regex=False),
            ]
        )
        frame = processors.TemplateProcessing("<|im_start|> $A", special_tokens=[("<|im_start|>", 1)])
        tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), frame])
        tokenizer.add_tokens(["café", "   ", AddedToken("日本", normalized=False), "<|im"])
        yield f"the settings of {name}", tokenizer


def compare(session: Session, name: str, folder: Path, items: list[Any], expected: list[list[int]]) -> None:
    (session.scratch / "items.json").write_text(json.dumps(items))
    session.ask("tokens", folder, session.scratch / "items.json", session.scratch / "ids")
    ours = load_file(session.scratch / "ids")
    wrong = [item for i, item in enumerate(items) if ours[str(i)].tolist() != expected[i]]
    print(f"{name}: {len(items) - len(wrong)} of {len(items)} give the same ids")
    session.expect(not wrong, f"{name}: the ids differ for {wrong[:1]!a:.300}")


def check_tokens(session: Session) -> None:
    from tokenizers import Tokenizer

    def compare_texts(name: str, folder: Path) -> None:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        compare(session, name, folder, texts(), [tokenizer.encode(text).ids for text in texts()])

    original, changed = published(session, "smollm2"), session.folder("tokenizer")
    compare_texts("GPT-2's tokeniser", published(session, "gpt2"))
    compare_texts("SmolLM2's tokeniser", original)
    for name, tokenizer in variants(original):
        tokenizer.save(str(changed / "tokenizer.json"))
        compare_texts(name, changed)

    settings = {"bos_token": "<|im_start|>", "eos_token": "<|im_end|>"}
    (changed / "tokenizer_config.json").write_text(json.dumps(settings))
    (changed / "chat_template.jinja").write_text(TEMPLATE)
    for name, folder in (("SmolLM2's chat template", original), ("a template of many forms", changed)):
        reader = quiet_transformers().PreTrainedTokenizerFast.from_pretrained(folder)
        expected = [
            reader.apply_chat_template(turns, add_generation_prompt=turns[-1]["role"] == "user")["input_ids"]
            for turns in conversations()
        ]
        compare(session, name, folder, conversations(), expected)
