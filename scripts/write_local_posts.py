"""Have a small local chat model write finance posts: the SmolLM2 rows of the written posts.

Usage: python scripts/write_local_posts.py OUT.jsonl BATCHES
"""

import json
import random
import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

GENERATOR = "HuggingFaceTB/SmolLM2-360M-Instruct"
ASSETS = (
    "Bitcoin,Ethereum,Dogecoin,Solana,Cardano,XRP,Litecoin,NFTs,DeFi,stablecoins,Tesla stock,"
    "Apple earnings,Amazon shares,GameStop,Boeing,Netflix,bank stocks,oil prices,gold,inflation,"
    "interest rates,the Fed,mortgages,index funds,crypto regulation,Coinbase,taxes,the jobs report,"
    "an airdrop,a new token,credit cards,retirement saving,the housing market,a market crash"
)
REQUESTS = (
    "Write an excited tweet about {}.",
    "Write a worried tweet about {}.",
    "Write a tweet giving your opinion on {}.",
    "Write an angry tweet about {}.",
    "Write a tweet about {} with hashtags.",
    "Write a news headline about {}.",
    "Write a company tweet about {}.",
    "Write a tweet making a claim about {}.",
)


def main(output_path: str, batch_count: int) -> None:
    """Append the posts of `batch_count` batches to the JSON-lines file `output_path`."""
    torch.manual_seed(0)
    rng = random.Random(0)
    tokenizer = AutoTokenizer.from_pretrained(GENERATOR, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(GENERATOR, dtype=torch.bfloat16)
    for _ in range(batch_count):
        requests = [rng.choice(REQUESTS).format(rng.choice(ASSETS.split(","))) for _ in range(96)]
        # The opening quote makes the model skip its preamble and close the post with another.
        prompts = [f'<|im_start|>user\n{r}<|im_end|>\n<|im_start|>assistant\n"' for r in requests]
        inputs = tokenizer(prompts, return_tensors="pt", padding=True)
        tokens = model.generate(**inputs, max_new_tokens=56, do_sample=True, temperature=0.85)
        answers = tokenizer.batch_decode(
            tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True
        )
        with Path(output_path).open("a", encoding="utf-8") as file:
            for request, answer in zip(requests, answers, strict=True):
                post, closing_quote, _ = answer.partition('"')
                if closing_quote:
                    file.write(json.dumps({"text": post.strip(), "request": request}) + "\n")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
