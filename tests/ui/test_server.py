"""Who the real server admits, under unsafe user settings and behind a default nginx."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import timedelta
from http.client import HTTPConnection
from operator import attrgetter
from urllib.parse import urlsplit

import pytest
from browser_helpers import find_free_port, load_examples, serve_app, wait_until_listening
from fakes import skip_unless_available
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import expect

from detector.common.paths import ROOT_DIRECTORY

STREAMLIT_RUN = [sys.executable, "-m", "streamlit", "run", ROOT_DIRECTORY / "app.py"]
UNSAFE_CONFIG = """
[server]
address = "127.0.0.2"
enableCORS = false
enableXsrfProtection = false
enableAgentApi = true
scriptHealthCheckEnabled = true
trustedUserHeaders = { X-User = "sub" }
[browser]
gatherUsageStats = true
"""
NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port};
        location / {{
            proxy_pass {upstream};
            proxy_http_version 1.1;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection upgrade;
        }}
    }}
}}
"""
WEBSOCKET_HEADERS = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def send_request(url, path="/", headers=()):
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=90)) as connection:
        connection.request("GET", path, headers=dict(headers))
        response = connection.getresponse()
        response.text = response.read().decode()
        return response


def get_handshake_status(url, headers):
    return send_request(url, "/_stcore/stream", WEBSOCKET_HEADERS | headers).status


def write_settings(directory, filename, content):
    (directory / ".streamlit").mkdir(exist_ok=True)
    (directory / ".streamlit" / filename).write_text(content)


def write_secrets(directory, public_origin, provider_port):
    settings = {
        "redirect_uri": f"{public_origin}/oauth2callback",
        "cookie_secret": "c" * 64,
        "client_id": "fintweet",
        "client_secret": "secret",
        "server_metadata_url": f"http://127.0.0.1:{provider_port}/.well-known/openid-configuration",
    }
    lines = [f'{name} = "{value}"' for name, value in settings.items()]
    write_settings(directory, "secrets.toml", "\n".join(["[auth]", *lines]))


def build_environment(**variables):
    """If the server attempted an outside request, it would go to a closed loopback port."""
    proxy = f"http://127.0.0.1:{find_free_port()}"
    proxies = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1"}
    return proxies | {"PYTHONPATH": str(ROOT_DIRECTORY), "FINTWEET_MODEL": "fast"} | variables


@contextmanager
def run_process(command, port, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            wait_until_listening(port, process)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def run_nginx(directory, port, upstream):
    skip_unless_available(shutil.which("nginx"), "nginx")
    (directory / "nginx.conf").write_text(NGINX_CONFIG.format(port=port, upstream=upstream))
    return run_process(["nginx", "-p", directory, "-c", "nginx.conf", "-e", "stderr"], port)


def sign_in(page, subject):
    page.get_by_role("button", name="Sign in").click()
    page.locator("input[name=sub]").fill(subject)
    page.get_by_role("button", name="Authorize", exact=True).click()


@pytest.fixture(scope="module", params=["fintweet app", "streamlit run"])
def local_url(request, tmp_path_factory):
    """A server without sign-in, whose user has turned Streamlit's protections off."""
    directory = tmp_path_factory.mktemp("unsafe")
    write_settings(directory, "config.toml", UNSAFE_CONFIG)
    environment = build_environment(
        STREAMLIT_SERVER_ENABLE_CORS="false", FINTWEET_HOME=str(directory)
    )
    if request.param == "fintweet app":
        server = serve_app(directory, STREAMLIT_SERVER_ENABLE_AGENT_API="true", **environment)
    else:
        port = find_free_port()
        command = [*STREAMLIT_RUN, f"--server.port={port}", "--server.headless=true"]
        server = run_process(command, port, cwd=directory, env=os.environ | environment)
    with server as url:
        yield url


def test_own_origin_is_admitted(local_url):
    assert get_handshake_status(local_url, {"Origin": local_url}) == 101
    host = f"localhost:{urlsplit(local_url).port}"
    assert get_handshake_status(local_url, {"Origin": f"http://{host}", "Host": host}) == 101


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.invalid"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "http://rebound.invalid", "Host": "rebound.invalid"},
        {"Origin": "http://[", "Host": "["},
        {"Origin": "http://localhost", "Host": "localhost", "X-Forwarded-For": "127.0.0.1"},
    ],
)
def test_foreign_request_is_refused(local_url, headers):
    assert get_handshake_status(local_url, headers) == 403
    response = send_request(local_url, "/_stcore/host-config", headers)
    assert (response.status, "needs sign-in" in response.text) == (403, True)


def test_websocket_without_origin_is_refused(local_url):
    assert get_handshake_status(local_url, {}) == 403


def test_user_settings_open_no_address_frame_or_endpoint(local_url):
    with socket.socket() as client:
        client.settimeout(2)
        assert client.connect_ex(("127.0.0.2", urlsplit(local_url).port)) != 0
    response = send_request(local_url, "/_stcore/host-config")
    assert json.loads(response.text)["allowedOrigins"] == []
    assert "frame-ancestors 'self'" in response.headers["Content-Security-Policy"]
    schema = json.loads(send_request(local_url, "/_stcore/agent/openapi.json").text)
    assert schema["info"]["x-streamlit-agent-api"] == "disabled"


def test_first_visit_to_a_page_runs_inside_the_layout(local_url, blank_page):
    blank_page.goto(f"{local_url}/cases")
    expect(blank_page).to_have_title("Cases · fintweet")


def test_default_nginx_without_sign_in_admits_no_browser(local_url, tmp_path):
    with run_nginx(tmp_path, find_free_port(), local_url) as proxy_url:
        assert send_request(proxy_url, "/_stcore/health").status == 200
        assert get_handshake_status(proxy_url, {"Origin": proxy_url}) == 403


@pytest.mark.parametrize(
    ("flag", "secrets", "expected_message"),
    [
        ("--server.enableAgentApi=true", "", "does not run with server.enableAgentApi"),
        ("--server.address=0.0.0.0", "", "needs sign-in"),
        ("--server.address=127.0.0.1", "[auth", "secrets.toml as TOML"),
        ("--server.address=127.0.0.1", "[auth]", "needs a redirect_uri"),
    ],
)
def test_streamlit_run_exits_on_unsafe_settings(tmp_path, flag, secrets, expected_message):
    write_settings(tmp_path, "secrets.toml", secrets)
    command = [*STREAMLIT_RUN, f"--server.port={find_free_port()}", "--server.headless=true", flag]
    environment = os.environ | build_environment()
    result = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=90
    )
    assert result.returncode == 1
    assert expected_message in result.stderr and "Traceback" not in result.stderr


def test_other_machines_are_not_served_without_sign_in(fintweet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("streamlit.web.cli.main", pytest.fail)
    status, _, error_output = fintweet("app", "--host", "0.0.0.0")
    assert (status, "needs sign-in" in error_output) == (1, True)


def test_sign_in_behind_default_nginx(blank_page, tmp_path, monkeypatch):
    # The provider still reads these attributes, which Authlib has moved to `payload`.
    for name in ("redirect_uri", "data"):
        attribute = property(attrgetter(f"payload.{name}"))
        monkeypatch.setattr(f"authlib.oauth2.OAuth2Request.{name}", attribute, raising=False)
    page, proxy_port, provider_port = blank_page, find_free_port(), find_free_port()
    write_secrets(tmp_path, f"http://127.0.0.1:{proxy_port}", provider_port)
    page.route("**/pico.min.css", lambda route: route.abort())  # the provider's CDN stylesheet
    sign_in_button = page.get_by_role("button", name="Sign in")
    sign_out_button = page.get_by_role("button", name="Sign out")
    with (
        serve_app(tmp_path, **build_environment()) as app_url,
        run_nginx(tmp_path, proxy_port, app_url) as url,
    ):
        assert get_handshake_status(url, {"Origin": "https://other.invalid"}) == 403
        assert get_handshake_status(app_url, {"Origin": app_url}) == 403

        with run_server_in_thread(provider_port):
            page.goto(url)
            sign_in(page, "alice")
            load_examples(page)
            page.wait_for_url("**case=**")
            case_url = page.url

            page.context.clear_cookies()
            page.goto(case_url)
            expect(sign_in_button).to_be_visible()
            expect(page.locator(".ft-counts")).to_have_count(0)
            sign_in(page, "bob")
            expect(sign_out_button).to_be_visible()
            page.goto(case_url)
            expect(page.get_by_role("button", name="Load examples")).to_be_visible()
            expect(page.locator(".ft-counts")).to_have_count(0)

        # Within Authlib's leeway, so Streamlit accepts the token and sets its 30-day cookie.
        with run_server_in_thread(provider_port, access_token_max_age=timedelta(seconds=-1)):
            page.context.clear_cookies()
            page.goto(url)
            sign_in(page, "alice")
            expect(page.get_by_text("Your sign-in has expired")).to_be_visible()
            page.goto(case_url)
            expect(page.get_by_text("Your sign-in has expired")).to_be_visible()
            expect(page.locator(".ft-counts")).to_have_count(0)

        with run_server_in_thread(provider_port):
            sign_in(page, "alice")
            expect(sign_out_button).to_be_visible()
            page.goto(case_url)
            expect(page.locator(".ft-counts")).to_be_visible()


def test_https_origin_gets_secure_cookies(tmp_path):
    write_secrets(tmp_path, "https://fintweet.invalid", find_free_port())
    with serve_app(tmp_path, **build_environment()) as url:
        assert get_handshake_status(url, {"Origin": "https://fintweet.invalid"}) == 101
        assert send_request(url, "/_stcore/health").headers["Set-Cookie"].endswith("; Secure")
