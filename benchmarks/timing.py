"""Times a function call, a command and a server's pages."""

import contextlib
import html
import re
import subprocess
import sys
import time

import httpx
import psutil

COMMAND = [sys.executable, "-m", "senticgraph"]
SENTENCE = "The staff were not very kind, but I love the service."


def time_call(job, *arguments, **options):
    start = time.perf_counter()
    job(*arguments, **options)
    return time.perf_counter() - start


def profile_command(*arguments, cores=None):
    """Return the seconds that a command takes, and the peak memory of its largest process in MB."""
    start, peak = time.perf_counter(), 0
    command = [*COMMAND, *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    if cores:
        process.cpu_affinity(process.cpu_affinity()[:cores])
    while True:
        try:
            assert process.wait(0.2) == 0, command
            return time.perf_counter() - start, peak / 1e6
        except psutil.TimeoutExpired:
            with contextlib.suppress(psutil.NoSuchProcess):
                process_tree = [process, *process.children(recursive=True)]
                peak = max(peak, *(member.memory_info().rss for member in process_tree))


def run_command(*arguments):
    subprocess.run(
        [*COMMAND, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )


@contextlib.contextmanager
def start_server(store):
    """Start `senticgraph serve` on `store`, and yield a client that raises on any error status."""

    def check_response(response):
        assert not response.is_error, response.read()

    arguments = [*COMMAND, "serve", "--port=0", f"--store={store}"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", next(line for line in server.stderr if "http://" in line))[0]
            with httpx.Client(
                base_url=url, timeout=None, trust_env=False, event_hooks={"response": [check_response]}
            ) as client:
                yield client
        finally:
            server.terminate()


def time_page(client, url):
    """Fetch the page at `url` and the panels that it loads, and return the elapsed seconds."""
    start, pending_urls = time.perf_counter(), [url]
    while pending_urls:
        pending_urls += map(
            html.unescape, re.findall('data-load="(.*?)"', client.get(pending_urls.pop(0)).text)
        )
    return time.perf_counter() - start


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(first, *others):
    print()
    print_row(first, *others)
    print("|---|" + "--:|" * len(others))


def format_seconds(elapsed):
    return (
        f"{elapsed:.0f}"
        if elapsed >= 10
        else f"{elapsed:.1f}"
        if elapsed >= 1
        else f"{max(elapsed, 0.01):.2f}"
    )
