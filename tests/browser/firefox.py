"""Drive the system's Firefox over WebDriver BiDi. Playwright drives only its own build."""

import json
import os
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.browser.harness import TIMEOUT, serving

_CENTER = """{{
    const {{x, y, width, height}} = document.querySelector({selector}).getBoundingClientRect();
    JSON.stringify([Math.round(x + width / 2), Math.round(y + height / 2)])
}}"""


class Firefox:
    """The one tab of a running Firefox."""

    def __init__(self, connection):
        self._connection, self._ids = connection, count()
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def visit(self, url, viewport):
        self._send("browsingContext.setViewport", context=self._tab, viewport=viewport)
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, expression):
        """The value of an expression, if it is a string, number or boolean and raises nothing."""
        options = {"expression": expression, "target": {"context": self._tab}, "awaitPromise": True}
        return self._send("script.evaluate", **options).get("result", {}).get("value")

    def wait_for(self, expression):
        deadline = time.monotonic() + TIMEOUT / 1000
        while not (value := self.evaluate(expression)):
            assert time.monotonic() < deadline, f"Never true: {expression}"
            time.sleep(0.1)
        return value

    def text(self, selector, containing=""):
        """Wait for an element with some text in it, and return all of its text."""
        text = f"document.querySelector({json.dumps(selector)}).textContent"
        return self.wait_for(f"{text}.includes({json.dumps(containing)}) && {text}")

    def mouse(self, *steps):
        """Each step is "down", "up", or the selector of an element to move to."""
        for step in steps:
            if step in ("down", "up"):
                action = {"type": f"pointer{step.title()}", "button": 0}
            else:
                x, y = json.loads(self.wait_for(_CENTER.format(selector=json.dumps(step))))
                action = {"type": "pointerMove", "x": x, "y": y}
            self._act("pointer", [action])

    def keys(self, *chords):
        """Press each string's keys together."""
        for chord in chords:
            ways = [("keyDown", chord), ("keyUp", chord[::-1])]
            self._act("key", [{"type": way, "value": key} for way, keys in ways for key in keys])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._tab, actions=[source])

    def _send(self, method, **params):
        command = {"id": next(self._ids), "method": method, "params": params}
        self._connection.send(json.dumps(command))
        reply = json.loads(self._connection.recv(TIMEOUT / 1000))
        assert reply["type"] == "success", reply
        return reply["result"]


@contextmanager
def running_firefox(program, profile):
    """Start Firefox without a screen, in an empty profile."""
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with serving(command, {**os.environ, "HOME": str(profile)}, profile, "BiDi listening"):
        address = (profile / "server.log").read_text().split("BiDi listening on ")[1].split()[0]
        patient = {"open_timeout": None, "ping_interval": None, "max_size": None}
        with connect(f"{address}/session", proxy=None, **patient) as connection:
            yield Firefox(connection)
