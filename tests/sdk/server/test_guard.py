"""What the server refuses."""

import os
import sqlite3
from pathlib import Path

import pytest
from serving import Server


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer 0"}, 401),
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "elsewhere.example"}, 403),
        ({"Host": "localhost.elsewhere.example:80"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "null"}, 403),
        ({"Padding": "x" * 40_000}, 431),
    ],
)
def test_headers(server, headers, status):
    assert server.open("POST", "status", **headers).status == status


def test_the_link_hands_over_a_cookie(server):
    cookie = server.open("GET", f"/?token={server.token}", Authorization="").getheader("Set-Cookie")
    assert "HttpOnly; SameSite=Strict" in cookie
    assert (
        server.open("POST", "status", Authorization="", Cookie=cookie.split(";")[0]).status == 200
    )
    assert Path(os.environ["TRIODE_DATA_DIR"], "server/token").stat().st_mode & 0o077 == 0


def test_without_a_token_only_on_loopback(tmp_path, triode_cli):
    refused = triode_cli("serve", "--no-token", "--bind", "0.0.0.0", "--port", "0")
    assert (refused.returncode, "needs loopback" in refused.stderr) == (2, True)
    with Server(tmp_path, "--no-token") as server:
        assert server.open("POST", "status").status == 200
        assert server.open("POST", "status", Origin="http://elsewhere.example").status == 403
        assert "another server" in triode_cli("serve", "--port", "0", "--state", tmp_path).stderr


def test_bodies(tmp_path):
    with Server(tmp_path, "--request-limit", 1) as server:
        assert server.open("POST", "run/", b" " * (2 << 20)).status == 413
        assert server.open("POST", "run/", iter([b" " * (1 << 19)] * 3)).status == 413
        for body in (b"{", b"[]", b"[" * 100_000, b'{"client_id": 5}', b'{"client_id": "\xff"}'):
            assert server.open("POST", "run/", body).status == 400


@pytest.mark.parametrize(
    "path", ["../../../bin/triode", "%2e%2e/workbench/index.html", "/index.html"]
)
def test_no_path_leaves_the_workbench(server, path):
    assert server.open("GET", f"/webclient/{path}").status == 404


def test_a_later_database_is_left_alone(tmp_path, triode_cli):
    path = tmp_path / "server.sqlite"
    sqlite3.connect(path).execute("PRAGMA user_version = 2").connection.close()
    before = path.read_bytes()
    assert "has version 2" in triode_cli("serve", "--port", "0", "--state", tmp_path).stderr
    assert path.read_bytes() == before
