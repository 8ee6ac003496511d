import socket
import subprocess
import sys
import threading

import pandas as pd
import pytest

from detector.training.corpus import load_corpus

COINS = ("bitcoin", "ether", "solana", "cardano", "litecoin")
MOODS = ("dumping", "pumping", "boring", "wild")
POSTS = [f"my {coin} bag is {mood} again and you know it" for coin in COINS for mood in MOODS]
REWRITE = "the market for this coin remains rather uncertain"


@pytest.fixture
def tweets(tmp_path):
    pd.DataFrame({"id": range(100, 120), "tweet": POSTS}).to_csv(tmp_path / "in.csv", index=False)
    return tmp_path / "in.csv"


@pytest.fixture
def output_path(tmp_path):
    return tmp_path / "corpus.csv"


@pytest.fixture
def generate(fintweet, tweets, output_path, chat_server):
    return lambda *arguments: fintweet(
        "generate", tweets, "-o", output_path, "--url", chat_server.url, *arguments
    )


def test_the_default_is_seven_balanced_classes_with_rewrites_beside_their_original(
    generate, output_path, chat_server
):
    assert generate("--workers", 3)[0] == 0
    corpus = load_corpus(output_path)
    classes = ["human", "llama", "phi", "gemma", "qwen", "mistral", "llava"]
    assert corpus["family"].value_counts().to_dict() == dict.fromkeys(classes, 20)
    models = {"llama3.2", "phi3.5", "gemma2", "qwen2.5", "mistral", "llava"}
    assert {model for model, _ in chat_server.requests} == models
    human, ai = (corpus[corpus["label"] == label] for label in ("human", "ai"))
    assert sorted(human["text"]) == sorted(POSTS)
    assert human["split"].value_counts().to_dict() == {"train": 14, "val": 3, "test": 3}
    assert ai["original_id"].map(human.set_index("id")["split"]).equals(ai["split"])
    assert ai.groupby("family")["task"].nunique().min() >= 5


def test_rejected_replies_are_retried_and_counted_and_drop_the_post_from_every_class(
    generate, output_path, chat_server
):
    copied = []

    def reply(model, prompt):
        if model == "b" and POSTS[0] in prompt:
            return "I cannot assist with that request."
        if model == "b" and POSTS[1] in prompt and not copied:
            copied.append(prompt)
            return POSTS[1]
        return f"Here is a rewritten tweet: {REWRITE}" if model == "b" else REWRITE

    chat_server.reply = reply
    status, counts, error_output = generate("--model", "a", "--model", "b")
    assert status == 0
    assert [line.split() for line in counts.splitlines()[1:]] == [
        ["a", "19", "0", "0", "0", "0", "0"],
        ["b", "19", "19", "3", "1", "0", "0"],
    ]
    assert "for want of a rewrite by b: 1." in error_output
    assert set(load_corpus(output_path)["text"]) == {REWRITE, *POSTS[1:]}


def test_a_killed_run_resumes_with_nothing_lost_or_doubled(
    generate, tweets, output_path, chat_server
):
    default_reply, reached, killed = chat_server.reply, threading.Event(), threading.Event()

    def block_eighth_request(model, prompt):
        if len(chat_server.requests) == 8:
            reached.set()
            killed.wait()
        return default_reply(model, prompt)

    chat_server.reply, chat_server.handle_error = block_eighth_request, lambda *_: None
    arguments = ["generate", tweets, "-o", output_path, "--url", chat_server.url, "--model", "a"]
    with subprocess.Popen([sys.executable, "-m", "detector", *arguments]) as process:
        while not reached.wait(0.1):
            assert process.poll() is None
        process.kill()
    killed.set()
    assert not output_path.exists()

    assert generate("--model", "a")[0] == 0
    # Only the request that was in flight is made twice.
    assert (len(chat_server.requests), len(set(chat_server.requests))) == (21, 20)
    corpus = load_corpus(output_path)
    assert len(corpus) == corpus["id"].nunique() == 40


def test_adding_a_model_sends_requests_to_that_model_only(generate, output_path, chat_server):
    generate("--model", "a", "--limit", 10)
    before = load_corpus(output_path)
    chat_server.requests.clear()
    generate("--model", "a", "--model", "Next Year=b:7b", "--limit", 10)
    assert [model for model, _ in chat_server.requests] == ["b:7b"] * 10
    assert (
        load_corpus(output_path)
        .query("family != 'next_year'")
        .reset_index(drop=True)
        .equals(before)
    )


@pytest.mark.parametrize("backend", ["ollama", "openai"])
def test_busy_server_is_retried_and_server_failure_loses_no_reply(
    backend, generate, output_path, chat_server
):
    arguments = ("--model", "a", "--backend", backend)
    replies = iter([503, 429, *[REWRITE] * 6])
    chat_server.reply = lambda *_: next(replies, 500)
    status, _, error_output = generate(*arguments)
    assert (status, output_path.exists()) == (1, False)
    assert "overloaded" in error_output and "the same command resumes" in error_output

    chat_server.requests.clear()
    chat_server.reply = lambda *_: REWRITE
    assert generate(*arguments)[0] == 0
    # OpenAI's back end spent one of the six replies on checking the model.
    assert len(chat_server.requests) == {"ollama": 14, "openai": 15}[backend]


def test_every_missing_model_is_named_before_any_work(generate, chat_server):
    chat_server.missing = {"phi3.5", "llava"}
    status, _, error_output = generate()
    assert (status, chat_server.requests) == (1, [])
    assert "ollama pull phi3.5`" in error_output and "ollama pull llava`" in error_output
    assert "has no llava" in generate("--backend", "openai", "--model", "llava")[2]


@pytest.mark.parametrize("backend", ["ollama", "openai"])
def test_a_missing_server_gets_the_command_that_starts_one(backend, generate, monkeypatch):
    monkeypatch.setattr("detector.research.generation.backends.MAX_RETRIES", 0)
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed_socket.getsockname()[1]}"
        status, _, error_output = generate("--url", url, "--backend", backend)
    assert status == 1
    assert "ollama serve`" in error_output and url in error_output


def test_a_recipe_sets_prompts_key_and_options(generate, chat_server, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret")
    (recipe := tmp_path / "mine.toml").write_text(
        'prompts = { mine = "Redo {this}: {post}" }\n'
        '[[generators]]\nname = "x"\nmodel = "m"\nbackend = "openai"\nkey_variable = "MY_KEY"\n'
        "options = { max_completion_tokens = 99 }"
    )
    assert generate("--recipe", recipe, "--limit", 1)[0] == 0
    request = chat_server.last
    assert (request["authorization"], request["max_completion_tokens"]) == ("Bearer secret", 99)
    assert "temperature" not in request
    assert request["messages"][0]["content"].removeprefix("Redo {this}: ") in POSTS


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_imports_match_by_text_or_id(suffix, fintweet, tweets, tmp_path):
    rows = [(f"{POSTS[0]} https://t.co/x", REWRITE), ("101", f"-{REWRITE}"), ("102", POSTS[2])]
    imported = pd.DataFrame([*rows, ("unknown", REWRITE)], columns=["Original", "Rewrite"])
    imported.to_csv(file := tmp_path / "quill.csv", index=False)
    output_path = tmp_path / f"corpus{suffix}"
    status, _, error_output = fintweet(
        "generate", tweets, "-o", output_path, "--only-imports", "--import", f"quillbot={file}"
    )
    assert status == 0
    assert "not among the usable posts: 1." in error_output
    corpus = load_corpus(output_path)
    assert sorted(corpus["family"]) == ["human", "human", "quillbot", "quillbot"]
    assert set(corpus["text"][corpus["label"] == "human"]) == set(POSTS[:2])


def test_only_distinct_human_posts_are_rewritten_and_an_author_stays_in_one_split(
    generate, tweets, output_path
):
    texts = [*POSTS, *(f"{post} today" for post in POSTS), POSTS[0], "gm", REWRITE]
    authors = [f"user{index % 20}" for index in range(43)]
    posts = pd.DataFrame({"text": texts, "author": authors, "label": ["human"] * 42 + ["ai"]})
    posts.to_csv(tweets, index=False)
    error_output = generate("--model", "a")[2]
    assert all(
        f"{reason}: 1." in error_output for reason in ("labelled as AI", "not English", "repeated")
    )
    split = load_corpus(output_path).query("label == 'human'").set_index("text")["split"]
    assert len(split) == 40
    assert all(split[post] == split[f"{post} today"] for post in POSTS)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--model", "human=a"], "cannot name a class"),
        (["--model", "x=a", "--model", "X=b"], "named x"),
        (["--only-imports"], "nothing to import"),
        (["--import", "q={tweets}"], "needs the columns original"),
        (["-o", "{tweets}"], "is the input file"),
        (["-o", "{tweets}.xlsx"], "ends in .csv"),
        (["-o", "{tweets}.d/corpus.csv"], "Cannot write"),
        (["--recipe", "{tweets}"], "not valid TOML"),
    ],
)
def test_bad_arguments_are_explained_before_any_request(
    arguments, cause, generate, tweets, chat_server
):
    status, _, error_output = generate(*(word.format(tweets=tweets) for word in arguments))
    assert (status, chat_server.requests) == (1, [])
    assert cause in error_output


def test_without_the_extra_the_message_says_what_to_install(generate, monkeypatch):
    monkeypatch.setitem(sys.modules, "ollama", None)
    assert "fintweet-detector[research]" in generate()[2]
