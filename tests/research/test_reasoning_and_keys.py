import sqlite3
from contextlib import closing

import pytest

from detector.research.generation.backends import create_backend
from detector.research.generation.recipe import Generator
from detector.training.corpus import load_corpus

POST = "my bitcoin bag is dumping again and you know it"
REWRITE = "the market for this coin remains rather uncertain"
REASONING = "<think>The user wants a shorter post about the coin.\n\nOption 2 could be"


@pytest.fixture
def run_generate(fintweet, chat_server, tmp_path):
    """Rewrite `POST` with one generator of the given TOML `settings`; return status and stderr."""

    def run_command(settings="", *arguments):
        (posts := tmp_path / "posts.txt").write_text(POST)
        (recipe := tmp_path / "recipe.toml").write_text(
            f'[[generators]]\nname = "a"\nmodel = "m"\nurl = "{chat_server.url}"\n{settings}'
        )
        status, _, error_output = fintweet(
            "generate", posts, "-o", tmp_path / "out.csv", "--recipe", recipe, *arguments
        )
        return status, error_output

    return run_command


@pytest.fixture
def reasoning_server(chat_server):
    """Its model reasons for 1,000 tokens."""

    def build_reply(model, prompt):
        options = chat_server.last.get("options", chat_server.last)
        if options.get("num_predict", options.get("max_tokens")) < 1000:
            return REASONING, "length"
        return f"{REASONING}</think>\n{REWRITE}"

    chat_server.reply = build_reply
    return chat_server


@pytest.mark.usefixtures("reasoning_server")
@pytest.mark.parametrize("backend", ["ollama", "openai"])
def test_default_token_limit_allows_reasoning(run_generate, tmp_path, backend):
    assert run_generate(f'backend = "{backend}"')[0] == 0
    assert set(load_corpus(tmp_path / "out.csv")["text"]) == {POST, REWRITE}


def test_default_options_still_reject_an_overlong_post(run_generate, chat_server):
    chat_server.reply = lambda *_: " ".join([REWRITE] * 20)
    assert "unusable: 3" in run_generate()[1]
    assert run_generate("options = {}")[0] == 0


def test_changed_options_repeat_only_the_requests_that_they_affect(run_generate, reasoning_server):
    def count_requests(options):
        reasoning_server.requests.clear()
        return run_generate(f"options = {{ {options} }}")[0], len(reasoning_server.requests)

    assert count_requests("num_predict = 200") == (1, 3)
    assert count_requests("num_predict = 200") == (1, 0)
    assert count_requests("num_predict = 2000") == (0, 1)
    assert count_requests("num_predict = 4000") == (0, 0)
    assert count_requests("num_predict = 4000, temperature = 0.1") == (0, 1)


@pytest.mark.parametrize(
    ("finishes", "expected_request_count"), [(["length", "stop"], 0), (["length"] * 3, 1)]
)
def test_journal_without_options_resumes(
    run_generate, reasoning_server, tmp_path, finishes, expected_request_count
):
    with closing(sqlite3.connect(tmp_path / "out.csv.journal")) as journal, journal:
        journal.execute(
            "CREATE TABLE replies (class TEXT, model TEXT, original TEXT, attempt INTEGER, "
            "prompt TEXT, reply TEXT, finish TEXT, PRIMARY KEY (class, model, original, attempt))"
        )
        journal.executemany(
            "INSERT INTO replies VALUES ('a', 'm', 'post-13c5f3b7c918e81a', ?, 'casual', ?, ?)",
            [
                (attempt, REWRITE if finish == "stop" else REASONING, finish)
                for attempt, finish in enumerate(finishes)
            ],
        )
    assert run_generate()[0] == 0
    assert len(reasoning_server.requests) == expected_request_count
    assert set(load_corpus(tmp_path / "out.csv")["text"]) == {POST, REWRITE}


def test_refused_default_options_are_replaced(run_generate, chat_server):
    def build_reply(model, prompt):
        refused = chat_server.last.keys() & {"max_tokens", "temperature"}
        return {"message": "unsupported", "param": min(refused)} if refused else REWRITE

    chat_server.reply = build_reply
    assert run_generate('backend = "openai"')[0] == 0
    assert chat_server.last["max_completion_tokens"] == 3000
    status, error_output = run_generate('backend = "openai"\noptions = { temperature = 0.5 }')
    assert (status, "unsupported" in error_output) == (1, True)


@pytest.mark.parametrize(
    ("backend", "variable"), [("openai", "OPENAI_API_KEY"), ("ollama", "OLLAMA_API_KEY")]
)
def test_vendor_key_goes_to_another_server_only_if_named(
    run_generate, chat_server, monkeypatch, tmp_path, backend, variable
):
    for name in (variable, "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "confidential")
    assert run_generate("", "--backend", backend)[0] == 0
    assert "confidential" not in str(chat_server.last_headers)
    (tmp_path / "out.csv.journal").unlink()
    assert run_generate("", "--backend", backend, "--key-variable", variable)[0] == 0
    assert chat_server.last["authorization"] == "Bearer confidential"


@pytest.mark.parametrize(
    ("base_url", "expected_key"),
    [
        ("", "confidential"),
        ("https://eu.api.openai.com/v1", "confidential"),
        ("http://api.openai.com/v1", "none"),
        ("https://api.openai.com.other.invalid/v1", "none"),
        ("https://api.openai.com@other.invalid/v1", "none"),
    ],
)
def test_only_openai_urls_get_the_default_key(monkeypatch, base_url, expected_key):
    monkeypatch.setenv("OPENAI_API_KEY", "confidential")
    monkeypatch.setenv("OPENAI_BASE_URL", base_url)
    client = create_backend(Generator("a", "m", "openai"))._client  # sends no request
    assert client.api_key == expected_key


@pytest.mark.parametrize(
    ("settings", "expected_message"),
    [
        ("options = 5", "generators[0].options cannot be 5"),
        ("colour = 1", "generators[0].colour is an unknown key"),
        ("[[generators]]\nname = 'b'", "generators[1].model is missing"),
    ],
)
def test_invalid_recipe_error_names_the_key(run_generate, settings, expected_message):
    status, error_output = run_generate(settings)
    assert (status, expected_message in error_output) == (1, True)
