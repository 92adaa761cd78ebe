"""The command that opens the app."""

import json
import os
import signal
import subprocess
from argparse import Namespace
from typing import Any

from ..api import launcher
from ..errors import InputError


def run_server(arguments: Namespace, options: dict[str, Any], *, replace_process: bool) -> int:
    """Validate the arguments, then hand the standard streams to a server process."""
    if options and not arguments.files and "demo" not in options:
        raise InputError("These options describe a file. Name one, or add --demo nhanes.")
    server_options = {
        "host": arguments.host or launcher.LOOPBACK,
        "port": arguments.port,
        "extra_hosts": arguments.allow_host or [],
        "base_path": launcher.parse_base_path(arguments.base_path or ""),
        "browser": not arguments.no_browser,
    }
    # Fail before a long load. The server checks again when it is ready to listen.
    launcher.find_free_port(server_options["host"], arguments.port)
    request = {"paths": arguments.files, "options": options, **server_options}
    command, environment = launcher.build_server_command(json.dumps(request))
    # On Windows, exec starts a separate process and returns control to the shell.
    if replace_process and os.name != "nt":
        os.execve(command[0], command, environment)
    # A path such as /dev/fd/63 needs its inherited file descriptor.
    with subprocess.Popen(command, env=environment, close_fds=False) as server:
        # The terminal sends Ctrl+C to the server too, which sets the exit status.
        previous_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            return server.wait()
        finally:
            signal.signal(signal.SIGINT, previous_handler)
