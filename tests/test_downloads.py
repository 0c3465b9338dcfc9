"""Downloads, from a server on the loopback interface."""

import hashlib
import os
import socket
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import official_files as official
import pytest
from official_files import examples
from project import jobs

from predvar.data import download
from predvar.data.catalogue import CATALOGUE, Pickles, Remote
from predvar.data.sources import Source, locate, obtain

pytestmark = pytest.mark.usefixtures("folders")


class Handler(BaseHTTPRequestHandler):
    """Serves /<behaviour>/<file name>."""

    def do_GET(self):
        self.server.asked.append(self.path)
        _, behaviour, name = self.path.split("/")
        self.server.before(name)
        body = self.server.files[name]
        body = {"html": b"<!DOCTYPE html><html>Sign in</html>", "changed": body[::-1]}.get(behaviour, body)
        status = {"gone": 404, "moved": 302}.get(behaviour, 200)
        if behaviour.startswith("ranges") and "Range" in self.headers:
            body = body[int(self.headers["Range"].removeprefix("bytes=").removesuffix("-")) :]
            status = 206 if body else 416
        self.send_response(status)
        if behaviour == "moved":
            self.send_header("Location", f"/good/{name}")
        if behaviour == "html":
            self.send_header("Content-Type", "text/html; charset=utf-8")
        if behaviour == "encoded":
            self.send_header("Content-Encoding", "gzip")
        if behaviour != "cut-unsized":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        body = {"cut": body[:-10], "cut-unsized": body[:-10], "ranges-breaking": body[:100_000]}.get(behaviour, body)
        self.server.sent += len(body)
        self.wfile.write(body)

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
    monkeypatch.setattr(download, "_unreachable", set())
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
        httpd.sent, httpd.before = 0, lambda name: None
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


def cached(folders):
    return {file.name: file.read_bytes() for file in folders.cache.rglob("[!.]*") if file.is_file()}


@pytest.mark.parametrize("mirrors", [["good"], ["moved"], ["encoded"], ["gone", "changed", "cut", "good"]])
def test_download_fills_the_cache_once(mirrors, server, folders, capsys):
    server.publish(*mirrors)
    source = obtain("kmnist", "test")
    assert source == Source("cache", tuple(folders.cache / "kmnist" / name for name in server.files))
    assert cached(folders) == server.files
    first = capsys.readouterr().err.splitlines()[0]
    size = source.files[0].stat().st_size
    assert first.startswith(f"Downloading KMNIST: t10k-images-idx3-ubyte.gz ({size / 1000:.1f} kB) from")
    server.asked.clear()
    assert obtain("kmnist", "test") == source
    assert not server.asked


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("gone", "HTTP 404"),
        ("html", "HTML page"),
        ("changed", "wrong checksum"),
    ],
)
def test_failed_download_leaves_nothing(behaviour, cause, server, folders):
    server.publish(behaviour)
    reason = obtain("kmnist", "test")
    assert cause in reason
    assert "\n" not in reason
    assert len(server.asked) == 1
    assert not cached(folders)
    server.publish("good")
    assert isinstance(obtain("kmnist", "test"), Source)


def test_a_download_that_keeps_breaking_is_resumed_to_its_end(server, folders, capsys, monkeypatch):
    monkeypatch.setattr(download, "PROGRESS_SECONDS", 0)
    server.publish("ranges-breaking")
    assert isinstance(obtain("kmnist", "test"), Source)
    assert cached(folders) == server.files
    said = capsys.readouterr().err
    assert "resuming after" in said
    assert "kB to go" in said


@pytest.mark.parametrize("behaviour", ["cut", "cut-unsized", "ctrl-c"])
def test_the_next_run_asks_another_mirror_only_for_the_rest(behaviour, server, folders, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    server.publish(behaviour)
    if behaviour == "ctrl-c":
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(download._Lines, "update", interrupt)
            obtain("kmnist", "test")
    else:
        assert "the next run resumes it" in obtain("kmnist", "test")
    assert locate("kmnist", "test") is None
    (kept,) = map(len, cached(folders).values())
    server.publish("ranges")
    server.sent = 0
    obtain("kmnist", "test")
    assert cached(folders) == server.files
    assert 0 < kept == sum(map(len, server.files.values())) - server.sent


@pytest.mark.parametrize("mirror", ["ranges", "good"])
@pytest.mark.parametrize("length", [100, 10**6])
def test_a_wrong_start_is_dropped(mirror, length, server, folders):
    official.write(folders.cache / "kmnist/t10k-images-idx3-ubyte.gz.part", bytes(length))
    server.publish(mirror)
    obtain("kmnist", "test")
    assert cached(folders) == server.files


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


def test_members_train_during_a_download_and_a_set_that_fails_is_left_out(online, server):
    block, trained = online.path("train/ood_width_mnist/mlp/h16/members-0-2.npz", "default"), []

    def hold_back(name):
        deadline = time.monotonic() + 300
        while not block.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        trained.append(block.exists())

    online.edit("src/predvar/data/download.py", "READ_SECONDS = 30.0", "READ_SECONDS = 400.0")
    server.before = hold_back
    said = online.snakemake("--cores", "1").stdout
    assert set(trained) == {True}
    predicted = {file.stem for file in online.path("predict/ood_width_mnist", "default").iterdir()}
    assert predicted == {"test", "digits", "kmnist"}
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


def test_hanging_name_lookup_is_given_up_and_remembered(server, monkeypatch):
    lookups, release = [], threading.Event()

    def hang(host, *_):
        lookups.append(host)
        release.wait(10)
        raise socket.gaierror

    server.publish("good")
    monkeypatch.setattr(socket, "getaddrinfo", hang)
    monkeypatch.setattr(download, "CONNECT_SECONDS", 0.2)
    start = time.monotonic()
    reasons = [obtain("kmnist", "test") for _ in range(3)]
    release.set()
    assert time.monotonic() - start < 5
    assert all("cannot reach 127.0.0.1" in reason for reason in reasons)
    assert lookups == ["127.0.0.1"]
