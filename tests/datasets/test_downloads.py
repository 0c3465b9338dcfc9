"""Downloads, from a server on the loopback interface."""

import hashlib
import os
import socket
import stat
import struct
import subprocess
import sys
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import official_files as official
import pytest
from official_files import examples
from project import jobs

from predvar.data.catalogue import CATALOGUE, Pickles, Remote
from predvar.data.sources import Source, locate, obtain

pytestmark = pytest.mark.usefixtures("folders")


class Handler(BaseHTTPRequestHandler):
    """Serves /<behaviour>/<file name>. A behaviour that ends in -once is good from the second request on."""

    def do_GET(self):
        _, behaviour, name = self.path.split("/")
        if behaviour.endswith("-once"):
            behaviour = "good" if self.path in self.server.asked else behaviour.removesuffix("-once")
        self.server.asked.append(self.path)
        if behaviour == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            return
        body = self.server.files[name]
        body = {"html": b"<!DOCTYPE html><html>Sign in</html>", "changed": body[::-1]}.get(behaviour, body)
        self.send_response({"gone": 404, "moved": 302, "busy": 503, "limited": 429}.get(behaviour, 200))
        if behaviour == "moved":
            self.send_header("Location", f"/good/{name}")
        if behaviour == "limited":
            self.send_header("Retry-After", "17")
        if behaviour == "html":
            self.send_header("Content-Type", "text/html; charset=utf-8")
        if behaviour == "encoded":
            self.send_header("Content-Encoding", "gzip")
        if behaviour != "cut-unsized":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:-10] if behaviour.startswith(("cut", "stalled")) else body)
        if behaviour == "stalled":
            self.connection.recv(1)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Allows downloads, with no real address left in the catalogue. `publish` sets KMNIST's mirrors."""
    for name, entry in CATALOGUE.items():
        monkeypatch.setitem(CATALOGUE, name, replace(entry, remotes={}, pickles=None))
    for variable in [variable for variable in os.environ if variable.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PREDVAR_OFFLINE", "0")
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    files = official.write_idx(tmp_path / "served", "test", *examples("kmnist", 400))

    def publish(*behaviours):
        bases = [f"http://127.0.0.1:{httpd.server_port}/{behaviour}/" for behaviour in behaviours]
        remotes = tuple(
            Remote(name, tuple(b + name for b in bases), f"sha256:{hashlib.sha256(data).hexdigest()}", len(data))
            for name, data in httpd.files.items()
        )
        CATALOGUE["kmnist"] = replace(CATALOGUE["kmnist"], remotes={"test": remotes})

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.files, httpd.asked, httpd.publish = {f.name: f.read_bytes() for f in files}, [], publish
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


def cached(folders):
    return {file.name: file.read_bytes() for file in folders.cache.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    "mirrors",
    [
        *(["good"], ["moved"], ["encoded"], ["gone", "changed", "cut", "reset", "busy", "good"]),
        *(["reset-once"], ["busy-once"], ["cut-once"], ["cut-unsized-once"]),
    ],
    ids="+".join,
)
def test_download_fills_the_cache_once(mirrors, server, folders, capsys):
    server.publish(*mirrors)
    source = obtain("kmnist", "test")
    assert source == Source("cache", tuple(folders.cache / "kmnist" / name for name in server.files))
    assert cached(folders) == server.files
    assert "Downloading KMNIST: t10k-images-idx3-ubyte.gz" in capsys.readouterr().err
    server.asked.clear()
    assert obtain("kmnist", "test") == source
    assert not server.asked


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("gone", "HTTP 404"),
        ("html", "HTML page"),
        ("changed", "wrong checksum"),
        ("cut", "broke off"),
        ("busy", "unavailable"),
        ("reset", "cannot reach"),
    ],
)
def test_failed_download_leaves_nothing(behaviour, cause, server, folders):
    server.publish(behaviour)
    reason = obtain("kmnist", "test")
    assert cause in reason
    assert "\n" not in reason
    assert len(server.asked) <= 5
    assert not cached(folders)
    server.publish("good")
    assert isinstance(obtain("kmnist", "test"), Source)


def test_a_server_s_request_to_wait_is_honoured(server, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    server.publish("limited-once")
    assert isinstance(obtain("kmnist", "test"), Source)
    assert waits == [17, 17]


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664)])
def test_a_downloaded_file_has_the_mode_that_the_umask_gives(server, umask, mode):
    server.publish("good")
    before = os.umask(umask)
    try:
        source = obtain("kmnist", "test")
    finally:
        os.umask(before)
    assert {stat.S_IMODE(file.stat().st_mode) for file in source.files} == {mode}


def test_a_killed_download_leaves_nothing(server, folders):
    server.publish("stalled")
    script = (
        "from pathlib import Path; from predvar.data.download import Remote, fetch;"
        f"fetch('KMNIST', {CATALOGUE['kmnist'].remotes['test']}, Path({str(folders.cache)!r}))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Downloading KMNIST") for line in process.stderr)
        process.kill()
    assert not cached(folders)


def test_cifar_falls_back_to_its_binary_version(server, folders):
    server.publish("gone")
    gone = CATALOGUE["kmnist"].remotes["test"][0]
    server.publish("good")
    good = CATALOGUE["kmnist"].remotes["test"][1]
    CATALOGUE["cifar10"] = replace(
        CATALOGUE["cifar10"], remotes={"test": (good,)}, pickles=Pickles(gone, "", {"test": {"x": ""}})
    )
    assert obtain("cifar10", "test") == Source("cache", (folders.cache / "cifar10" / good.name,))
    assert server.asked == [f"/gone/{gone.name}", f"/good/{good.name}"]


ONE_EXPERIMENT = """
ood_sets: {mnist: [digits, kmnist, fashion_mnist]}
ood_width:
  mnist:
    data: {name: mnist, train: 10, test: 10}
    ensembles: {mlp: {network: {kind: mlp}, widths: [16], members: 3}}
"""


@pytest.fixture
def online(fresh, server):
    """A checkout of one experiment. Its only addresses are the server's, which has KMNIST and no Fashion-MNIST."""
    remotes = {}
    for name, behaviour in (("fashion_mnist", "gone"), ("kmnist", "good")):
        server.publish(behaviour)
        remotes[name] = CATALOGUE["kmnist"].remotes
    with (fresh.root / "src/predvar/data/catalogue.py").open("a") as file:
        file.write(
            "from dataclasses import replace\n"
            "for name, entry in CATALOGUE.items():\n"
            f"    CATALOGUE[name] = replace(entry, pickles=None, remotes={remotes}.get(name, {{}}))\n"
        )
    (fresh.root / "config/default.yaml").write_text(ONE_EXPERIMENT)
    return fresh


def test_a_build_downloads_first_and_leaves_out_a_set_that_fails(online, server):
    said = online.run("predvar", "run").stdout
    assert said.index("Downloading KMNIST") < said.index("Run 'default': ")
    assert set(online.table("ood_width_mnist", "default")["set"]) == {"digits", "kmnist"}
    assert "Fashion-MNIST: t10k-images-idx3-ubyte.gz: 127.0.0.1" in said
    assert "Report: " in said
    assert online.audit()["ok"]
    # The next run asks again, and builds nothing for a set that fails again.
    server.asked.clear()
    assert not jobs(online.snakemake().stdout)
    assert server.asked == ["/gone/t10k-images-idx3-ubyte.gz"]


def test_the_sets_can_be_fetched_without_a_build(online, server, folders):
    said = online.snakemake("download_sets").stdout
    assert cached(folders) == server.files
    assert "Fashion-MNIST: t10k-images-idx3-ubyte.gz: 127.0.0.1" in said
    assert not jobs(said)


@pytest.mark.parametrize(
    ("settings", "message"),
    [("ood_width={mnist: {data: {test: 1500}}}", "asks for 1500"), ("require_all=true", "answered HTTP 404")],
)
def test_an_impossible_run_that_needs_downloads_stops_before_any_job(settings, message, online):
    done = online.snakemake("--config", "run=mine", settings, check=False)
    assert done.returncode == 1
    assert message in done.stdout
    assert not (online.root / "results").exists()


def test_half_a_cache_is_completed(server, folders):
    server.publish("good")
    obtain("kmnist", "test").files[1].unlink()
    assert locate("kmnist", "test") is None
    server.asked.clear()
    obtain("kmnist", "test")
    assert server.asked == ["/good/t10k-labels-idx1-ubyte.gz"]


@pytest.mark.parametrize("value", ["1", "true"])
def test_offline_asks_no_server(value, server, monkeypatch):
    server.publish("good")
    monkeypatch.setenv("PREDVAR_OFFLINE", value)
    assert "PREDVAR_OFFLINE" in obtain("kmnist", "test")
    assert not server.asked


def test_unwritable_cache(server, folders):
    server.publish("good")
    folders.cache.touch()
    assert "PREDVAR_CACHE" in obtain("kmnist", "test")
