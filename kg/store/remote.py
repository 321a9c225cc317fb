"""Client for a remote SPARQL endpoint, using SPARQLWrapper with a user agent, credentials and retries."""

import contextlib
import email.utils
import os
import re
import threading
import time
import urllib.request
from collections.abc import Iterator
from http import HTTPStatus
from http.client import HTTPException, HTTPMessage
from importlib.metadata import version
from typing import NamedTuple
from urllib.error import HTTPError

import tenacity
from pyoxigraph import QueryResultsFormat, RdfFormat
from SPARQLWrapper import INSERT, POST, POSTDIRECTLY, SPARQLWrapper
from SPARQLWrapper.SPARQLExceptions import SPARQLWrapperException

from senticgraph import queries

from .. import progress
from ..cells import to_single_line
from ..errors import InputError, SenticGraphError
from ..query_limits import build_update_error
from ..syntaxes import SYNTAXES
from .results import Result

MAX_RETRY_DELAY_SECONDS = 900
"""A request is not retried if the server asks for a longer delay."""
THROTTLE_DELAY_SECONDS = 60
"""The delay after an HTTP 429 without Retry-After, as Wikidata requires."""

_ACCEPT_ROWS = "application/sparql-results+json, application/sparql-results+xml;q=0.9, */*;q=0.1"
_ACCEPT_RDF = "text/turtle, application/n-triples;q=0.9, application/rdf+xml;q=0.8"
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_BACKOFF = tenacity.wait_exponential(multiplier=0.5)
_MAX_DETAIL_LENGTH = 300
_opener_lock = threading.Lock()


class RemoteError(SenticGraphError):
    """A remote endpoint is unreachable or rejected the request."""


class PartialAnswerError(RemoteError):
    """An endpoint truncated its response at one of its limits. `result` holds the partial result."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result


class _TransientError(RemoteError):
    """A retryable failure. `retry_delay` is the delay in seconds that the server requested, if any."""

    def __init__(self, message: str, retry_delay: float | None = None) -> None:
        super().__init__(message)
        self.retry_delay = retry_delay


class _HttpResponse(NamedTuple):
    status: int
    headers: HTTPMessage
    body: bytes


class Endpoint:
    def __init__(
        self,
        url: str,
        *,
        user: str | None = None,
        password: str | None = None,
        token: str | None = None,
        contact: str | None = None,
        user_agent: str | None = None,
        timeout: int = 600,
        retries: int = 4,
    ) -> None:
        """Configure a client for `url`.

        `password` is sent in response to a Basic or Digest challenge; `token` is a bearer token. `contact`, an
        email address or URL, is added to the user agent; `user_agent` replaces the whole header. SPARQLWrapper uses
        urllib's global opener, so a request with credentials resets that opener.
        """
        if not re.fullmatch(r"https?://[^/@\s]+(/[^#\s]*)?", url) or not url.isascii():
            raise InputError("An endpoint is an http:// or https:// URL, with no name or password in it.")
        contact = contact or os.environ.get("SENTICGRAPH_CONTACT")
        agent_comment = "; ".join(filter(None, ["https://w3id.org/senticgraph", contact]))
        self._agent = user_agent or f"senticgraph/{version('senticgraph')} ({agent_comment})"
        if not (self._agent.isascii() and self._agent.isprintable()):
            raise InputError("A contact or user agent is one line of ASCII.")
        self.url = url
        self.has_contact = bool(contact or user_agent)
        self._user, self._password, self._token = user, password or "", token
        self._timeout = timeout
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_TransientError),
            wait=_get_retry_delay,
            stop=tenacity.stop_after_attempt(retries + 1),
            before_sleep=_report_retry,
            reraise=True,
        )

    def query(self, sparql: str) -> Result:
        """Run the query `sparql`. Raise PartialAnswerError if the endpoint reports a truncated result."""
        client = self._create_client()
        client.setQuery(queries.build_prefix_declarations(sparql) + sparql)
        if client.isSparqlUpdateRequest():
            raise build_update_error()
        if client.queryType in ("CONSTRUCT", "DESCRIBE"):
            client.addCustomHttpHeader("Accept", _ACCEPT_RDF)
        http_response = self._retrying(self._send_request, client)
        result = self._parse_response(http_response)
        # Virtuoso reports a truncated result only in a header.
        is_truncated = "X-SQL-State" in http_response.headers or "X-SPARQL-MaxRows" in http_response.headers
        if is_truncated or http_response.status == HTTPStatus.PARTIAL_CONTENT:
            raise PartialAnswerError(
                f"{self.url} reached one of its limits: its answer is incomplete", result
            )
        return result

    def update(self, sparql: str) -> None:
        """Run the update `sparql`, which must be idempotent because it may be retried."""
        client = self._create_client()
        # setQuery would scan the whole update for its type, which takes longer than the server takes to run it.
        client.queryString, client.queryType = sparql, INSERT
        # With POSTDIRECTLY, SPARQLWrapper appends "?" to the URL, which would corrupt a query parameter.
        if "?" not in self.url:
            client.setRequestMethod(POSTDIRECTLY)
        self._retrying(self._send_request, client)

    def _create_client(self) -> SPARQLWrapper:
        client = SPARQLWrapper(self.url, agent=self._agent)
        client.setMethod(POST)
        client.setTimeout(self._timeout)
        client.setOnlyConneg(True)
        client.addCustomHttpHeader("Accept", _ACCEPT_ROWS)
        return client

    def _send_request(self, client: SPARQLWrapper) -> _HttpResponse:
        try:
            with self._install_credentials():
                response = client.query().response
            with response:
                self._reject_redirect(response.url)
                return _HttpResponse(response.status, response.headers, response.read())
        except SPARQLWrapperException as error:
            # SPARQLWrapper has consumed the body, which remains only in its message, as the repr of bytes.
            assert isinstance(error.__context__, HTTPError)
            raise self._translate_http_error(
                error.__context__, str(error).partition("Response:\n")[2][2:-1]
            ) from error
        except HTTPError as error:
            raise self._translate_http_error(
                error, error.read(_MAX_DETAIL_LENGTH).decode(errors="replace")
            ) from error
        except (OSError, HTTPException) as error:
            raise _TransientError(f"{self.url}: {getattr(error, 'reason', error)}") from error
        except ValueError as error:
            raise RemoteError(f"{self.url}: {error}") from error

    @contextlib.contextmanager
    def _install_credentials(self) -> Iterator[None]:
        """Install the authentication handlers for the duration of the block.

        SPARQLWrapper's own credentials would be sent preemptively, and also to the target of a redirect.
        """
        handlers: list[urllib.request.BaseHandler] = []
        if self._token:
            handlers.append(_BearerAuthHandler(self.url, self._token))
        if self._user:
            passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
            passwords.add_password(None, self.url, self._user, self._password)
            handlers.append(urllib.request.HTTPDigestAuthHandler(passwords))
            handlers.append(urllib.request.HTTPBasicAuthHandler(passwords))
        with contextlib.ExitStack() as stack:
            if handlers:
                stack.enter_context(_opener_lock)
                urllib.request.install_opener(urllib.request.build_opener(*handlers))
                stack.callback(urllib.request.install_opener, None)
            yield

    def _reject_redirect(self, final_url: str) -> None:
        """Raise RemoteError if `final_url` is not the endpoint's URL: urllib drops the query when it follows a
        redirect.
        """
        if final_url.removesuffix("?") != self.url:
            raise RemoteError(f"{self.url}: it redirects to {final_url}, so name that URL instead")

    def _translate_http_error(self, error: HTTPError, detail: str) -> RemoteError:
        self._reject_redirect(error.headers.get("Location", error.url))
        if error.code == HTTPStatus.UNAUTHORIZED:
            return RemoteError(f"{self.url}: HTTP 401, it wants other credentials (see --user and --token)")
        message = (
            f"{self.url}: HTTP {error.code}, {to_single_line(detail[:_MAX_DETAIL_LENGTH]) or error.reason}"
        )
        if error.code not in _TRANSIENT_STATUSES:
            return RemoteError(message)
        retry_delay = _parse_retry_after(error)
        if retry_delay and retry_delay > MAX_RETRY_DELAY_SECONDS:
            return RemoteError(f"{message}; it asks not to be called for {retry_delay:,.0f} s")
        return _TransientError(message, retry_delay)

    def _parse_response(self, http_response: _HttpResponse) -> Result:
        media_type = http_response.headers.get_content_type()
        syntax = QueryResultsFormat.from_media_type(media_type) or RdfFormat.from_media_type(media_type)
        name = next((name for name, candidate in SYNTAXES.items() if candidate == syntax), None)
        if name is None:
            raise RemoteError(f"{self.url} answered with {media_type}: is it a SPARQL endpoint?")
        result = Result(http_response.body, name)
        try:
            _ = result.rows
        except (SyntaxError, ValueError) as error:
            raise RemoteError(f"The answer from {self.url} is cut off or malformed: {error}") from error
        # Virtuoso returns a table for ASK.
        if result.columns == ["__ASK_RETVAL"]:
            return Result(b"true" if result.rows else b"false", "tsv")
        return result


def as_endpoint(endpoint: str | Endpoint, contact: str | None = None) -> Endpoint:
    return Endpoint(endpoint, contact=contact) if isinstance(endpoint, str) else endpoint


class _BearerAuthHandler(urllib.request.BaseHandler):
    """A handler that sends a bearer token to one URL only."""

    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url, token

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        if request.full_url.removesuffix("?") == self._url:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        return request

    https_request = http_request


def _parse_retry_after(error: HTTPError) -> float | None:
    """Return the retry delay in seconds from the Retry-After header of `error`, a number of seconds or a date."""
    retry_after = error.headers.get("Retry-After", "").strip()
    if retry_after.isdecimal():
        return float(retry_after)
    if date := email.utils.parsedate_tz(retry_after):
        return max(0, email.utils.mktime_tz(date) - time.time())
    return THROTTLE_DELAY_SECONDS if error.code == HTTPStatus.TOO_MANY_REQUESTS else None


def _get_retry_delay(attempt: tenacity.RetryCallState) -> float:
    error = attempt.outcome and attempt.outcome.exception()
    assert isinstance(error, _TransientError)
    return _BACKOFF(attempt) if error.retry_delay is None else error.retry_delay


def _report_retry(attempt: tenacity.RetryCallState) -> None:
    error = attempt.outcome and attempt.outcome.exception()
    progress.note(f"{error}; trying again in {attempt.upcoming_sleep:.3g} s")
