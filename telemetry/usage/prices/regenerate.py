#!/usr/bin/env python3
"""Rewrite prices.json from LiteLLM's price data (MIT licence).

    pip download --no-deps litellm
    telemetry/usage/prices/regenerate.py litellm-*.whl

The source is that wheel or a copy of `model_prices_and_context_window.json`. A model that LiteLLM
has dropped keeps its entry, because old logs still name it.
"""

from __future__ import annotations

import argparse
import json
import re
import zipfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]

TABLE = Path(__file__).with_name("prices.json")
IN_WHEEL = "litellm/model_prices_and_context_window_backup.json"
FIELDS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cache_read": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
    "cache_write_1h": "cache_creation_input_token_cost_above_1hr",
}
# The vendors' own listings come first. The clouds' listings fill in retired models and tiers.
PROVIDERS = (
    "anthropic",
    "openai",
    "gemini",
    "vertex_ai-language-models",
    "vertex_ai",
    "vertex_ai-anthropic_models",
    "bedrock_converse",
    "bedrock",
)
CODING_MODEL = re.compile(r"(claude-(?!v2|instant)|gpt-[4-9]|o[1-9]|codex-|gemini-)(?!.*(audio|image|realtime|tts|search|robotics))")
# Fast mode of models for which LiteLLM no longer lists it.
FAST = {"claude-opus-4-6": 6, "claude-opus-4-7": 6, "claude-opus-4-8": 2}
# Models that LiteLLM does not list yet, at the rates behind Claude Code's own cost figures.
UNLISTED: dict[str, Json] = {
    "claude-opus-5-6": {"input": 4.0, "output": 20.0, "cache_read": 0.2, "cache_write": 5.0, "fast": 2},
    "claude-sonnet-5-6": {"input": 2.0, "output": 10.0, "cache_read": 0.1, "cache_write": 2.5},
}


def read_source(path: Path) -> dict[str, Json]:
    text = zipfile.ZipFile(path).read(IN_WHEEL) if zipfile.is_zipfile(path) else path.read_bytes()
    listings: dict[str, Json] = json.loads(text)
    return listings


def plain_name(key: str) -> str:
    """The vendor's name for a model. Regional listings keep their prefix and so match nothing."""
    name = re.sub(r"^(gemini/|vertex_ai/|anthropic\.)", "", key).replace("@", "-")
    return re.sub(r"-v\d(:0)?$|-default$", "", name) if name.startswith("claude-") else name


def undated(name: str) -> str:
    return re.sub(r"-\d{8}$", "", name)


def rates(listing: Json, name: str, suffix: str = "") -> Json:
    price = {
        field: round(listing[key + suffix] * 1e6, 6)
        for field, key in FIELDS.items()
        if listing.get(key + suffix) is not None
    }
    if not name.startswith("claude-"):  # Elsewhere, a cache without a listed price is plain input.
        for field in ("cache_read", "cache_write"):
            price.setdefault(field, price["input"])
    return price


def long_context(listing: Json, name: str) -> Json | None:
    for key in listing:
        tier = re.fullmatch(r"output_cost_per_token(_above_(\d+)k_tokens)", key)
        if tier and listing.get(FIELDS["input"] + tier[1]):
            return {"above": int(tier[2]) * 1000, "price": rates(listing, name, tier[1])}
    return None


def fast_multiple(listing: Json, name: str) -> float | None:
    if priority := listing.get("input_cost_per_token_priority"):
        return float(round(priority / listing["input_cost_per_token"], 3))
    multiple: float | None = listing.get("provider_specific_entry", {}).get("fast")
    return multiple or FAST.get(undated(name))


def convert(listings: dict[str, Json]) -> dict[str, Json]:
    table: dict[str, Json] = {}
    for provider in PROVIDERS:
        for key, listing in listings.items():
            name = plain_name(key)
            usable = (
                listing.get("litellm_provider") == provider
                and listing.get("mode") in ("chat", "responses")
                and listing.get("input_cost_per_token")
                and listing.get("output_cost_per_token")
            )
            if not usable or not CODING_MODEL.match(name):
                continue
            price = table.setdefault(name, rates(listing, name))
            extras = {"fast": fast_multiple(listing, name), "long_context": long_context(listing, name)}
            if price["input"] == rates(listing, name)["input"]:
                price |= {field: value for field, value in extras.items() if value and field not in price}
    for name in sorted(table, reverse=True):
        table.setdefault(undated(name), table[name])
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path)
    fresh = convert(read_source(parser.parse_args().source))
    if not fresh:
        parser.error("the source lists no Claude, GPT or Gemini prices")
    table = UNLISTED | (json.loads(TABLE.read_text()) if TABLE.exists() else {}) | fresh
    lines = (f"{json.dumps(name)}: {json.dumps(table[name])}" for name in sorted(table))
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(f"{TABLE}: {len(table)} models, {len(fresh)} from this source")


if __name__ == "__main__":
    main()
