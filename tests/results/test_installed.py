"""The command as a process of its own, and as installed outside the checkout."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="uses POSIX paths")]

ROOT = Path(__file__).resolve().parents[2]
COMMAND = sys.executable, "-m", "bcvjax"


@pytest.fixture(autouse=True)
def elsewhere(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("JAX_") and "CACHE" in name]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def run(*words, check=True, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(words, capture_output=True, encoding="utf-8", env=environment)
    assert not check or done.returncode == 0, done.stderr
    return done


def test_a_second_run_compiles_nothing(cache):
    home = {"XDG_CACHE_HOME": cache, "HOME": cache, "JAX_EXPLAIN_CACHE_MISSES": 1}
    first, second = (run(*COMMAND, "select", "southern-women", "--json", **home) for _ in "12")
    assert "PERSISTENT COMPILATION CACHE MISS" in first.stderr
    assert "PERSISTENT COMPILATION CACHE MISS" not in second.stderr
    assert second.stdout == first.stdout
    assert list(cache.rglob("compiled/*"))


def test_ctrl_c_ends_a_run_with_no_traceback(request):
    # A test run in the background ignores SIGINT, and a child would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    words = *COMMAND, "select", "southern-women", "--repeats", "100000", "--progress"
    with subprocess.Popen(
        words,
        stderr=subprocess.PIPE,
        env=os.environ | {"JAX_ENABLE_COMPILATION_CACHE": "0"},
    ) as process:
        try:
            assert b"Scoring" in process.stderr.read(9)
            process.send_signal(signal.SIGINT)
            assert b"Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == -signal.SIGINT


@pytest.fixture(scope="module")
def uv():
    return shutil.which("uv") or pytest.skip("uv is not installed")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """What git would keep of the working tree, as a repository of its own."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    copy = tmp_path_factory.mktemp("repository")
    kept = run("git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in kept.stdout.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = "git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        run(*git, *words)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_core_alone_does_the_main_job_once_installed(uv, repository, cache, tmp_path, source):
    package = f"bcvjax @ git+{repository.as_uri()}"
    if source == "wheel":
        run(uv, "build", "--wheel", "--out-dir", tmp_path, repository)
        (package,) = tmp_path.glob("*.whl")
    run(uv, "venv", "--python", sys.executable, "venv")
    run(uv, "pip", "install", "--python", "venv/bin/python", package)
    assert list(tmp_path.glob("venv/lib/*/site-packages/bcvjax/py.typed"))

    words = "venv/bin/bcvjax", "select", "southern-women", "--json", "--out", "results"
    done = run(*words, XDG_CACHE_HOME=cache, HOME=cache)
    record = json.loads(done.stdout)
    assert record["network"]["edges"] == 89
    labels = {row["name"]: row["label"] for row in record["rows"]}
    assert labels["Laura Mandeville"] == labels["Evelyn Jefferson"] != labels["Nora Fayette"]
    assert (tmp_path / "results" / "labels.csv").is_file()
    assert 'pip install ".[plot]"' in done.stderr

    refused = run("venv/bin/bcvjax", "select", "absent.csv", check=False)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "Traceback" not in refused.stderr
