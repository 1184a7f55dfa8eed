import contextlib
import gc
import importlib
import os
import shutil
import sys
import time

import pytest
from filelock import FileLock
from hypothesis import settings

from optimizer.claude.loopback.server import serve
from tests.support import BINARY, GOOD, ROOT, obedient, paying, proposer, ready_workspace, wordopt
from tests.support.memory import MEMORY
from tests.support.scripted import scripted_claude

# The command sets these too, but here the libraries are imported before it runs.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(50_000)
if MEMORY:
    os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--hosted",
        action="store_true",
        help="Run the smoke test with your key. Its limits add up to $0.90.",
    )
    parser.addoption(
        "--binary",
        action="store_true",
        help="Run the manual's commands through the real Claude Code, which is slow.",
    )


def pytest_collection_modifyitems(items):
    """The top-level tests are the longest. Run last, they would leave the other workers idle."""
    items.sort(key=lambda item: item.path.parent != ROOT / "tests")


def pytest_collection_finish():
    """What is loaded by now lasts to the end, so no collection of garbage need look at it."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def scrubbed_environment(tmp_path_factory):
    """No credential, model setting or config of this machine reaches a test."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name == "PATH" or name.startswith("PYTEST")
    }
    # The README's command does not activate the environment, and agents in tests run `python`.
    kept["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), kept["PATH"]])
    before = dict(os.environ)
    home = tmp_path_factory.mktemp("test-home", numbered=False)
    os.environ.clear()
    os.environ.update(kept, HOME=str(home), LANG="C.UTF-8", WORDOPT_CLAUDE=str(BINARY))
    yield before
    os.environ.update(before)


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, worker_id):
    """Builds a folder once for all workers. Tests must copy it before they change it."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent

    def built(name, build):
        with FileLock(shared / f"{name}.lock"):
            if not (shared / f"{name}.done").exists():
                shutil.rmtree(shared / name, ignore_errors=True)
                build(shared / name)
                (shared / f"{name}.done").touch()
        return shared / name

    return built


@pytest.fixture(scope="session")
def pristine(built_once):
    return built_once("pristine", ready_workspace)


@pytest.fixture
def workspace(pristine, tmp_path):
    """Locked, checked and committed, under a path with a space and another script in it."""
    return shutil.copytree(pristine, tmp_path / "my работа")


@pytest.fixture(scope="session")
def confirmed_once(built_once, pristine):
    def build(root):
        shutil.copytree(pristine, root)
        with serve(obedient) as url:
            command = proposer(root.with_suffix(".tools"), GOOD)
            assert wordopt(
                root, "tune", "--cells", "60", "--proposer-cmd", command, "--json", env=paying(url)
            ).json["winner"]

    return built_once("confirmed", build)


@pytest.fixture
def confirmed(confirmed_once, tmp_path):
    """A workspace whose paid run has a confirmed winner, and a critique of it."""
    return shutil.copytree(confirmed_once, tmp_path / "my работа")


@pytest.fixture
def model():
    """Serves a responder on loopback. Gives the variables that pay for it, and its requests."""
    with contextlib.ExitStack() as stack:

        def start(responder=obedient):
            requests = []

            def recording(request):
                requests.append(request)
                return responder(request)

            return paying(stack.enter_context(serve(recording))), requests

        yield start


@pytest.fixture
def library():
    """`import wordopt`, on the scripted executor."""
    with scripted_claude():
        yield importlib.import_module("wordopt")


@pytest.fixture
def pay(model, monkeypatch):
    """As `model`, for `library`: it sets the variables in this process, and gives the requests."""

    def start(responder=obedient):
        env, requests = model(responder)
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        return requests

    return start


@pytest.fixture
def skip_hours(monkeypatch):
    """A function that moves this process's clock on, so that no test waits for a time limit."""
    now = time.time
    skipped = []
    monkeypatch.setattr(time, "time", lambda: now() + 3600 * sum(skipped))
    return skipped.append


@pytest.fixture(scope="session")
def demo(built_once):
    """The demo's workspace, with what it printed beside it."""

    def build(root):
        result = wordopt(root.parent, "demo", root, "--example", "changelog")
        root.with_suffix(".out").write_text(result.out)
        root.with_suffix(".err").write_text(result.err)

    return built_once("demo", build)
