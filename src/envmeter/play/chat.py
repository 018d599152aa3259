"""A client for an OpenAI-compatible chat endpoint, on the standard library.

It talks to the named host alone: it follows no redirect, and uses no proxy.
"""

import base64
import http.client
import json
import os
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from envmeter.errors import Unsupported, UsageError
from envmeter.model import Json, Model

KEY, OPENAI_KEY = "ENVMETER_API_KEY", "OPENAI_API_KEY"
ATTEMPTS = 6
FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 120.0
LONGEST_CALL_S = 600.0
LARGEST_REPLY = 64 * 2**20
_HEARTBEAT_S = 0.2
_PASSING = (408, 409, 429)
"""With those from 500 on, the statuses that the API says to try again after."""
_OPENAI_KEY_HOSTS = ("api.openai.com", "localhost", "127.0.0.1", "::1")


class _Response(NamedTuple):
    status: int
    """0 if the connection failed."""
    body: Json
    retry_after_s: float | None = None

    @property
    def error(self) -> str:
        """The server's own words, in any of the usual forms."""
        problem = self.body.get("error", self.body) if isinstance(self.body, dict) else self.body
        if isinstance(problem, dict):
            problem = " ".join(str(problem.get(k) or "") for k in ("code", "message", "detail"))
        return " ".join(str(problem).split())[:300]


class Chat:
    """Several threads may use it at once. Raises `UsageError` if the endpoint does not work."""

    def __init__(self, model: Model, heartbeat: Callable[[], None]) -> None:
        self._url, self._heartbeat = urlsplit(model.url), heartbeat
        self._base = self._url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._arguments, self._connections = model.arguments, threading.local()
        self._place = f"{self._url.scheme}://{self._url.netloc.rpartition('@')[2]}{self._base}"
        try:
            with closing(self._connect()) as connection:
                self._patiently(connection.connect)
        except OSError as error:
            reason = error.strerror or error
            raise UsageError(f"No model answers at {self._place} ({reason}).") from None
        self._name = model.name or self._only_model()

    def complete(self, messages: list[Json], tools: list[Json]) -> dict[str, Json]:
        """Return the model's next message."""
        request = {**self._arguments, "model": self._name, "messages": messages, "stream": False}
        reply = self._call("/chat/completions", request | ({"tools": tools} if tools else {}))
        with suppress(LookupError, TypeError):
            if isinstance(message := reply["choices"][0]["message"], dict):
                return message
        raise UsageError(f"{self._place} is no chat endpoint: it answered {reply!r:.100}.")

    def _only_model(self) -> str:
        names: list[str] = []
        with suppress(LookupError, TypeError):
            names = [
                str(model["id"]) for model in self._call("/models", None, needed=False)["data"]
            ]
        if len(names) != 1:
            has = f" It has: {', '.join(names[:20])}." if names else ""
            raise UsageError(f"Name the model of {self._place} with --model-name.{has}")
        return names[0]

    def _call(self, path: str, request: Json, *, needed: bool = True) -> Json:
        """Make a request, and again after a rate limit or a server's error."""
        for attempt in range(ATTEMPTS):
            response = self._patiently(self._send, self._connection(), path, request)
            if response.status == 200 or (not needed and response.status in (404, 405, 501)):
                return response.body
            if not _may_pass(response) or attempt == ATTEMPTS - 1:
                break
            backoff_s = FIRST_WAIT_S * 2**attempt * random.SystemRandom().uniform(0.75, 1)
            self._patiently(time.sleep, response.retry_after_s or backoff_s)
        if response.status == 400 and "context" in response.error.lower():
            raise Unsupported(f"the episode outgrew the model's context: {response.error}")
        raise UsageError(self._explained(response, attempt + 1))

    def _explained(self, response: _Response, attempts: int) -> str:
        answer = f"answered {response.status}" if response.status else "did not answer"
        times = f" {attempts} times" if attempts > 1 else ""
        fixes = {
            **dict.fromkeys((401, 403), f"Put its key into {KEY}."),
            **dict.fromkeys((301, 302, 307, 308), "Name the address that it redirects to."),
            404: "Check --model, which usually ends in /v1, and --model-name.",
            429: "Use fewer workers or sessions, or see to the account's limits.",
        }
        fix = fixes.get(response.status, "The environment is not at fault.")
        return f"The model at {self._place} {answer}{times}: {response.error.rstrip('.')}. {fix}"

    def _send(self, connection: http.client.HTTPConnection, path: str, request: Json) -> _Response:
        target = self._base + path + (f"?{self._url.query}" if self._url.query else "")
        headers = {"Content-Type": "application/json", **_authorisation(self._url)}
        method, body = ("POST", json.dumps(request)) if request else ("GET", None)
        was_open = connection.sock is not None
        try:
            connection.request(method, target, body, headers)
            response = connection.getresponse()
            data = response.read(LARGEST_REPLY)
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            if was_open and isinstance(error, ConnectionError):  # The server closed it while idle.
                return self._send(connection, path, request)
            return _Response(0, str(error))
        try:
            return _Response(response.status, json.loads(data), _retry_after_s(response))
        except ValueError:
            text = data[:1000].decode(errors="replace")
            return _Response(response.status, text, _retry_after_s(response))

    def _connection(self) -> http.client.HTTPConnection:
        """Return this thread's connection. A forked child must not share its parent's."""
        by_process: dict[str, http.client.HTTPConnection] = vars(self._connections)
        if (process := str(os.getpid())) not in by_process:
            by_process[process] = self._connect()
        return by_process[process]

    def _connect(self) -> http.client.HTTPConnection:
        is_secure = self._url.scheme == "https"
        kind = http.client.HTTPSConnection if is_secure else http.client.HTTPConnection
        return kind(self._url.hostname or "", self._url.port, timeout=LONGEST_CALL_S)

    def _patiently(self, function: Callable[..., Json], *arguments: Json) -> Json:
        """Wait for a call, and meanwhile tell the runner that this worker is not stuck."""
        result: Future[Json] = Future()

        def run() -> None:
            try:
                result.set_result(function(*arguments))
            except Exception as error:
                result.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        while not wait([result], _HEARTBEAT_S).done:
            self._heartbeat()
        return result.result()


def _may_pass(response: _Response) -> bool:
    """Return whether the same request may succeed later. A quota that is used up stays so."""
    if "insufficient_quota" in str(response.body) or (response.retry_after_s or 0) > LONGEST_WAIT_S:
        return False
    return response.status in (0, *_PASSING) or response.status >= 500


def _retry_after_s(response: http.client.HTTPResponse) -> float | None:
    in_ms, given = response.getheader("retry-after-ms", ""), response.getheader("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(in_ms) / 1000 if in_ms else float(given))
    with suppress(ValueError, TypeError):
        return max(0.0, parsedate_to_datetime(given).timestamp() - time.time())
    return None


def _authorisation(url: SplitResult) -> dict[str, str]:
    """OpenAI's key goes only to OpenAI, to this machine, or where `OPENAI_BASE_URL` points."""
    if url.username is not None:
        pair = f"{unquote(url.username)}:{unquote(url.password or '')}"
        return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
    hosts = (*_OPENAI_KEY_HOSTS, urlsplit(os.environ.get("OPENAI_BASE_URL", "")).hostname)
    key = os.environ.get(KEY) or (os.environ.get(OPENAI_KEY) if url.hostname in hosts else None)
    return {"Authorization": f"Bearer {key.strip()}"} if key else {}
