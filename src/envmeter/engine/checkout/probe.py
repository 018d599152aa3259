"""The worker side of preparing a copy: its build, and a test run without some of its files."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from envmeter.engine.discovery.probe import DiscoveryProbe
from envmeter.errors import Unsupported, UsageError
from envmeter.worker.channel import HEARTBEAT_S

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0", "", None)
_DOWNLOADERS = ("curl", "wget", "gsutil", "aws", "kaggle", "gdown", "dvc", "rsync", "scp", "hf")


class CheckoutProbe(DiscoveryProbe):
    def run_build(self, command: str, name: str) -> None:
        """Run the user's build command here, so that it can write no more than a worker can."""
        with tempfile.TemporaryFile() as output:
            variables = os.environ | {"PWD": str(Path.cwd())}
            build = subprocess.Popen(
                command, shell=True, env=variables, stdout=output, stderr=output
            )
            while build.poll() is None:
                self.channel.heartbeat()
                with suppress(subprocess.TimeoutExpired):
                    build.wait(HEARTBEAT_S)
            output.seek(0)
            tail = "\n".join(output.read().decode(errors="replace").splitlines()[-10:])[-2000:]
        if build.returncode:
            raise UsageError(f"--build exited with {build.returncode} in {name}.\n{tail}".rstrip())

    def play_offline(self, seed: int) -> None:
        """Build the target and step it briefly. Exit if it tries to download a removed file."""
        sys.addaudithook(_refuse_downloads)
        self.build(0, seed)
        self.identify()
        with suppress(Unsupported):
            self.step_cost(seed)
        self.close()


def _refuse_downloads(event: str, arguments: tuple[Any, ...]) -> None:
    """Exit the process if an audit event looks like the start of a download."""
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        is_download = arguments[0] not in _THIS_MACHINE
    elif event == "http.client.connect":  # Perhaps to a proxy on this machine.
        is_download = True
    elif event == "socket.connect":
        is_download = isinstance(arguments[1], tuple) and arguments[1][0] not in _THIS_MACHINE
    elif event in ("subprocess.Popen", "os.system"):
        command = arguments[1] if event == "subprocess.Popen" else arguments[0]
        words = " ".join(map(str, command if isinstance(command, list) else [command])).split()
        is_download = any("://" in word or Path(word).name in _DOWNLOADERS for word in words)
    else:
        return
    if is_download:
        os._exit(1)  # An exception might be caught, and the download tried again for minutes.
