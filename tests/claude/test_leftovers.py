"""As on macOS, which hides the environment of its own programs."""

import contextlib
import subprocess
from unittest import mock

import psutil
import pytest

from optimizer.claude.sandbox import end_processes
from optimizer.claude.tether import tethered


@pytest.fixture
def start():
    """Starts a shell that prints a child's id. Gives the shell and that child."""
    with contextlib.ExitStack() as stack:

        def shell(script, folder, **how):
            process = psutil.Popen(["sh", "-c", script], cwd=folder, stdout=subprocess.PIPE, **how)
            stack.enter_context(process)
            both = [process, psutil.Process(int(process.stdout.readline()))]
            for each in both:
                stack.callback(kill, each)
            return both

        yield shell


def kill(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        process.kill()


def is_gone(process):
    with contextlib.suppress(psutil.TimeoutExpired):
        process.wait(0.3)
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("hidden", [{"return_value": {}}, {"side_effect": psutil.AccessDenied}])
def test_leftovers_are_found_by_their_folder_and_parent(tmp_path, start, hidden):
    root = tmp_path / "1"
    for folder in (root, tmp_path / "10"):
        folder.mkdir()
    older = frozenset(psutil.pids())
    away = "(cd /; exec sh -c 'echo $$; exec sleep 60') & wait"
    left = start(away, root, start_new_session=True)
    neighbour = start(away, tmp_path / "10", start_new_session=True)
    visitor = start(away, root)
    with mock.patch.object(psutil.Process, "environ", **hidden):
        end_processes(root, older)
    assert all(map(is_gone, left))
    assert neighbour[0].poll() is None and visitor[0].poll() is None


def test_an_orphan_elsewhere_ends_with_its_process_group(start):
    leader, orphan = start("sleep 60 & echo $!", "/", start_new_session=True)
    with tethered(leader.pid):
        assert orphan.is_running()
    assert is_gone(orphan)
