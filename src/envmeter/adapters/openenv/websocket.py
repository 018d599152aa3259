"""A blocking WebSocket on the `websockets` protocol engine.

The library's own clients add a thread or an event loop to each call, and follow redirects and
proxy variables. This one talks to the named host alone. The runner's time-out bounds every wait.
"""

import base64
import http.client
import select
import socket
import ssl
import threading
import time
from contextlib import suppress
from urllib.parse import SplitResult, unquote, urlsplit

from websockets.client import ClientProtocol
from websockets.extensions.permessage_deflate import enable_client_permessage_deflate
from websockets.frames import DATA_OPCODES, Frame
from websockets.protocol import State
from websockets.uri import parse_uri

LARGEST_MESSAGE = 256 * 2**20
_CLOSE_S = 5.0
_PING_S = 1.0


class WebSocket:
    def __init__(self, url: str) -> None:
        uri = parse_uri(url)
        # The official client offers compression, so the server does the same work for us.
        extensions = enable_client_permessage_deflate(None)
        self._protocol = ClientProtocol(uri, extensions=extensions, max_size=LARGEST_MESSAGE)
        self._socket = socket.create_connection((uri.host, uri.port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        if uri.secure:
            context = ssl.create_default_context()
            self._socket = context.wrap_socket(self._socket, server_hostname=uri.host)
        self._frames: list[Frame] = []
        self._protocol.send_request(self._protocol.connect())
        while self._protocol.state is State.CONNECTING and not self._protocol.handshake_exc:
            self._pump()
        if self._protocol.handshake_exc:
            raise ConnectionError(str(self._protocol.handshake_exc))
        self._lock = threading.Lock()
        _PINGS.watch(self)

    def exchange(self, text: str) -> bytes:
        """Send one message and return the next that arrives, even from a server that is closing."""
        with self._lock:
            if self._protocol.state is State.OPEN:
                self._protocol.send_text(text.encode())
            parts = []
            while True:
                while not self._frames:
                    self._pump()
                frame = self._frames.pop(0)
                parts.append(frame.data)
                if frame.fin:
                    return b"".join(parts)

    def finish(self, last_message: str | None = None) -> None:
        """Send a last message, if any, and wait until the server has closed the connection."""
        self._socket.settimeout(_CLOSE_S)
        with self._lock, self._socket, suppress(OSError):
            if last_message and self._protocol.state is State.OPEN:
                self._protocol.send_text(last_message.encode())
            while self._protocol.state is State.OPEN:
                self._pump()
            self._flush()

    def answer_pings(self) -> None:
        """Read what has arrived, unless a call is under way, which does that itself."""
        if self._lock.acquire(blocking=False):
            with suppress(OSError, ValueError):  # Either side may have closed the connection.
                (poll := select.poll()).register(self._socket, select.POLLIN)
                if poll.poll(0):
                    self._pump()
                    self._flush()
            self._lock.release()

    def fileno(self) -> int:
        return self._socket.fileno()

    def _pump(self) -> None:
        self._flush()
        if self._protocol.close_rcvd:
            raise ConnectionError(f"the server closed it, with {self._protocol.close_rcvd}")
        data = self._socket.recv(2**18)
        if not data:
            raise ConnectionError("the server hung up")
        self._protocol.receive_data(data)
        events = self._protocol.events_received()
        self._frames += [e for e in events if isinstance(e, Frame) and e.opcode in DATA_OPCODES]
        if self._protocol.parser_exc:
            raise ConnectionError(str(self._protocol.parser_exc))

    def _flush(self) -> None:
        # The server's last reply may still be readable.
        with suppress(BrokenPipeError, ConnectionResetError):
            for data in filter(None, self._protocol.data_to_send()):
                self._socket.sendall(data)


class _Pings:
    """Answers pings, or a server would drop a session that idles while a model is thinking."""

    def __init__(self) -> None:
        self._sockets: list[WebSocket] = []
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    def watch(self, socket: WebSocket) -> None:
        with self._lock:
            self._sockets.append(socket)
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def _run(self) -> None:
        while True:
            time.sleep(_PING_S)
            with self._lock:
                by_number = {
                    n: websocket for websocket in self._sockets if (n := websocket.fileno()) >= 0
                }
                self._sockets = list(by_number.values())
            poll = select.poll()
            for number in by_number:
                poll.register(number, select.POLLIN)
            for number, _ in poll.poll(0):
                by_number[number].answer_pings()


_PINGS = _Pings()


class Page:
    """A page of the server behind a WebSocket address. Its connection is kept between reads."""

    def __init__(self, url: str, timeout_s: float | None = None) -> None:
        self._parts = parts = urlsplit(url)
        kind = http.client.HTTPSConnection if parts.scheme == "wss" else http.client.HTTPConnection
        self._connection = kind(parts.hostname or "", parts.port, timeout=timeout_s)

    def read(self, posted: str | None = None) -> bytes:
        """Get the page, or post this JSON to it."""
        parts = self._parts
        path = f"{parts.path}?{parts.query}" if parts.query else parts.path
        try:
            headers = _credentials(parts) | {"Content-Type": "application/json"}
            self._connection.request("POST" if posted else "GET", path, posted, headers)
            response = self._connection.getresponse()
            body = response.read(LARGEST_MESSAGE)
        except (OSError, http.client.HTTPException) as error:
            self.close()
            raise ConnectionError(str(error)) from None
        if response.status != 200:
            raise ConnectionError(f"HTTP {response.status}")
        return body

    def close(self) -> None:
        self._connection.close()


def _credentials(parts: SplitResult) -> dict[str, str]:
    if parts.username is None:
        return {}
    pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
