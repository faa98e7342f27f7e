"""Drive a real JupyterLab in Chromium. The browser tests and benchmarks share this."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

TIMEOUT = 300_000  # milliseconds; only a failing test waits this long

_SETTINGS = {
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none", "scrollPastEnd": False},
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},
}
_PANEL = "jupyterapp.shell.currentWidget"
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
# anywidget logs this of a widget that takes two seconds to load. Ours work all the same.
SLOW_LOAD = "[anywidget] Failed to initialize model."


class Visit:
    """A page that may talk only to one server."""

    def __init__(self, browser, server, **options):
        self.outside_requests = []  # every one is blocked
        self.page_errors = []  # uncaught JavaScript exceptions
        self.context = browser.new_context(**options)
        self.context.set_default_timeout(TIMEOUT)
        self.context.route(lambda url: not url.startswith((server, "blob:", "data:")), self._block)
        self.page = self.context.new_page()
        self.page.on("pageerror", self._note_error)

    def wait_until(self, condition):
        """Call a function until it returns something true, and return that."""
        deadline = time.monotonic() + TIMEOUT / 1000
        while not (value := condition()):
            assert time.monotonic() < deadline, "The condition never became true."
            self.page.wait_for_timeout(50)
        return value

    def _note_error(self, error):
        if error.message != SLOW_LOAD:
            self.page_errors.append(error.stack or error.message)

    def _block(self, route):
        self.outside_requests.append(route.request.url)
        route.abort()


class Notebook(Visit):
    """One open notebook with its own page and kernel."""

    def __init__(self, lab, path, app="lab", **options):
        clipboard = ["clipboard-read", "clipboard-write"]
        super().__init__(lab.browser, lab.url, permissions=clipboard, **options)
        self.path, self._lab = path, lab
        self._address = path.relative_to(lab.root).as_posix()
        route = f"lab/workspaces/{path.parent.name}/tree" if app == "lab" else app
        self.page.goto(f"{lab.url}{route}/{self._address}?token={lab.token}")
        self._wait_for_kernel()

    def cell(self, index):
        """The locator of a cell, counting Markdown cells too."""
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def output(self, index):
        """The locator of a cell's output area."""
        return self.cell(index).locator(".jp-OutputArea").first

    def run(self, index):
        """Run one cell to its end, fail if it raises, and return its output area."""
        self.page.evaluate(f"index => {{ {_PANEL}.content.activeCellIndex = index }}", index)
        self._run("notebook:run-cell")
        return self.output(index)

    def run_all(self):
        """Run every cell, and fail if one raises."""
        self._run("notebook:run-all-cells")

    def execute(self, code):
        """Run statements in the kernel, after all that the page has sent it so far."""
        self._request(code, {})

    def evaluate(self, expression):
        """The value of a Python expression in the kernel, passed through JSON."""
        dump = f"__import__('json').dumps(({expression}), default=str).encode().hex()"
        result = self._request("", {"value": dump})["value"]
        assert result["status"] == "ok", f"{result['ename']}: {result['evalue']}"
        return json.loads(bytes.fromhex(result["data"]["text/plain"].strip("'")))

    @contextmanager
    def kernel_held(self, lock):
        """Keep the kernel in a running cell that holds ``lock``, a Python expression.

        Some kernels handle messages beside a running cell, so a busy cell alone is not enough.
        """
        gate = self.path.with_name("held")
        code = (
            f"import pathlib, time\nwith {lock}:\n  pathlib.Path('held').touch()\n"
            "  while pathlib.Path('held').exists(): time.sleep(0.02)"
        )
        self.page.evaluate(f"code => {{ {KERNEL}.requestExecute({{code}}) }}", code)
        self.wait_until(gate.exists)
        try:
            yield
        finally:
            gate.unlink()

    def errors(self):
        """The exceptions that the cells show."""
        return self.page.evaluate(
            f"""() => {_PANEL}.model.toJSON().cells.flatMap(cell => cell.outputs ?? [])
                .filter(output => output.output_type === "error")
                .map(output => `${{output.ename}}: ${{output.evalue}}`)"""
        )

    def command(self, name, **arguments):
        """Run a JupyterLab command, such as ``docmanager:save``, to its end."""
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def set_theme(self, theme):
        """Switch to the ``"light"`` or ``"dark"`` theme."""
        name = f"JupyterLab {theme.title()}"
        self.command("apputils:change-theme", theme=name)
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", name)
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def screenshot(self, path, target=None):
        """Save a picture of a locator or the page. What is taller than the viewport is cut."""
        (target or self.page).screenshot(path=path)

    def reload(self):
        """Save the notebook and reload the page, keeping the kernel."""
        self.command("docmanager:save")
        self.page.reload()
        self._wait_for_kernel()

    def restart_kernel(self):
        """Restart the kernel and wait for the new one."""
        self.page.evaluate(f"async () => {{ await {_PANEL}.sessionContext.restartKernel() }}")
        self._wait_for_kernel()

    def reopen_without_kernel(self):
        """Save the notebook, and open it with a kernel that has run nothing."""
        self.command("docmanager:save")
        self.restart_kernel()
        self.page.reload()
        self._wait_for_kernel()

    def close(self):
        """Shut the kernel down and close the page."""
        self.page.close()
        sessions = f"{self._lab.url}api/sessions"
        headers = {"Authorization": f"token {self._lab.token}"}
        for session in self.context.request.get(sessions, headers=headers).json():
            if session["path"] == self._address:
                self.context.request.delete(f"{sessions}/{session['id']}", headers=headers)
        self.context.close()

    def _wait_for_kernel(self):
        self.page.wait_for_function(f"{KERNEL}?.connectionStatus === 'connected'", polling=100)
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
        self.page.evaluate("() => jupyterapp.shell.collapseLeft()")
        self.execute("pass")

    def _run(self, command):
        # Playwright's evaluate has no timeout of its own, so a hung cell would hang the tests.
        start = "name => { window.ran = false; jupyterapp.commands.execute(name)"
        self.page.evaluate(start + ".finally(() => { window.ran = true }) }", command)
        self.page.wait_for_function("window.ran", polling=100, timeout=3 * TIMEOUT)
        assert not self.errors(), self.errors()

    def _request(self, code, expressions):
        self.page.evaluate(
            f"""([code, user_expressions]) => {{
                window.reply = null;
                {KERNEL}.requestExecute({{code, user_expressions, store_history: false}})
                    .done.then(message => {{ window.reply = message.content }});
            }}""",
            [code, expressions],
        )
        reply = self.page.wait_for_function("window.reply", polling=20).json_value()
        assert reply["status"] == "ok", f"{reply.get('ename')}: {reply.get('evalue')}"
        return reply["user_expressions"]


class Lab:
    """A running JupyterLab and a browser to look at it."""

    def __init__(self, browser, url, token, root, settings):
        self.browser, self.url, self.token, self.root = browser, url, token, root
        self._settings = settings

    def open(self, *cells, file=None, width=1280, height=1000, theme="light", **options):
        """Open a new notebook of code ``cells``, or a copy of ``file``, in a folder of its own.

        ``app="notebooks"`` opens it in Notebook 7. Other options, such as ``has_touch=True``,
        go to Playwright's ``new_context``.
        """
        path = self.write(*cells, file=file)
        themes = {"@jupyterlab/apputils-extension:themes": {"theme": f"JupyterLab {theme.title()}"}}
        for plugin, values in {**_SETTINGS, **themes}.items():
            target = self._settings / f"{plugin.replace(':', '/')}.jupyterlab-settings"
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(json.dumps(values))
        return Notebook(self, path, viewport={"width": width, "height": height}, **options)

    def write(self, *cells, file=None):
        """Write such a notebook without opening it, and return its path."""
        folder = Path(tempfile.mkdtemp(prefix="notebook", dir=self.root))
        if file:
            notebook = nbformat.read(file, as_version=4)
        else:
            notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
            notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        path = folder / (Path(file).name if file else "test.ipynb")
        nbformat.write(notebook, path)
        return path


@contextmanager
def running_lab():
    """Start JupyterLab on the loopback address, with none of the user's settings or files."""
    expect.set_options(timeout=TIMEOUT)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home, token = Path(scratch).resolve(), secrets.token_hex(16)
        (home / "root").mkdir()
        with (
            _server(home, token) as url,
            sync_playwright() as playwright,
            playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
        ):
            yield Lab(browser, url, token, home / "root", home / "JUPYTERLAB_SETTINGS_DIR")


@contextmanager
def _server(home, token):
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    folders += ["JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR", "XDG_STATE_HOME"]
    environment = {**os.environ, **{name: str(home / name) for name in folders}}
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"),
        "--port=0",
        f"--ServerApp.root_dir={home / 'root'}",
        "--LabApp.expose_app_in_browser=True",
        "--JupyterNotebookApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    ]
    with serving(command, {**environment, "JUPYTER_TOKEN": token}, home, "is running at") as server:
        record = home / "JUPYTER_RUNTIME_DIR" / f"jpserver-{server.pid}.json"
        yield f"http://127.0.0.1:{json.loads(record.read_text())['port']}/"


@contextmanager
def serving(command, environment, folder, greeting):
    """Run a server, from when it prints its ``greeting``."""
    log = folder / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + TIMEOUT / 1000
        while greeting not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield server
    finally:
        server.terminate()
        server.wait()
