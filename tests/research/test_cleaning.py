import pytest

from detector.research.generation.cleaning import Rewrite, extract_rewrite

ORIGINAL = "bitcoin is going to the moon and you are not ready for it"
POST = "Get ready, because $BTC is about to take off! #Bitcoin"


@pytest.mark.parametrize(
    "reply",
    [
        f"Here is a rewritten tweet: {POST}",
        f'Sure! Here’s a more engaging version of your tweet:\n\n"{POST}"',
        f"Okay, here's the paraphrased tweet.\n\n{POST}",
        f"Certainly!\n{POST}",
        f"Sure, here you go: {POST}",
        f"**Rewritten tweet:** {POST}",
        f"Here are a few options:\n\n1. {POST}\n2. Another take on the same thing.",
        f"Here are some alternatives:\n**Option 1 (casual):**\n> {POST}\n\n**Option 2:** More.",
        f"{POST}\n\n(Note: I kept the hashtag.)",
        f"{POST}\n\nThis version is more upbeat.",
        f"{POST}\n\nLet me know if you'd like another one!",
    ],
)
def test_talk_around_the_post_is_removed_and_counted(reply):
    assert extract_rewrite(reply, "stop", ORIGINAL) == Rewrite(POST, trimmed=True)


@pytest.mark.parametrize(
    "post",
    [
        POST,
        "Here's why bitcoin will rise: nobody is ready for it",
        "Here are 3 options trades for this week: calls, calls and calls",
        "Sure, bitcoin is risky, but you are not ready for this",
        "I can't help but feel that bitcoin is about to fly",
        "Bitcoin is about to fly.\nLet me know if you agree!",
        '"Buy the dip" is all they ever say, never "sell"',
    ],
)
def test_a_post_that_only_resembles_such_talk_is_kept_whole(post):
    assert extract_rewrite(post, "stop", ORIGINAL) == Rewrite(post)


def test_thinking_is_not_part_of_the_post():
    assert extract_rewrite(f"<think>Hm: a tweet.</think>\n{POST}", "stop", ORIGINAL).text == POST


@pytest.mark.parametrize(
    ("reply", "finish", "rejection_reason"),
    [
        ("I can’t assist with promoting an investment.", "stop", "refusals"),
        ("I'm sorry, but I cannot provide financial advice.", "stop", "refusals"),
        ("As an AI, I have no view on the price of bitcoin.", "stop", "refusals"),
        ("", "content_filter", "refusals"),
        (f'Here is the tweet: "{ORIGINAL.upper()}!"', "stop", "copies"),
        (f"{ORIGINAL} #BTC", "stop", "copies"),
        ("Get ready, because bitcoin is about", "length", "cut off"),
        (f"{POST}\n\nNote: I changed the", "length", "cut off"),
        (f"<think>{POST}\n\nOption 2 could be", "length", "cut off"),
        (f"<think>{POST}", "stop", "cut off"),
        (f"[THINK]Keep it short.[/THINK]{POST}", "stop", ""),
        ("Here is a rewritten tweet:", "stop", "unusable"),
        ("比特币即将起飞，你还没有准备好迎接它", "stop", "unusable"),
    ],
)
def test_rejection_reasons(reply, finish, rejection_reason):
    assert extract_rewrite(reply, finish, ORIGINAL).rejection_reason == rejection_reason
