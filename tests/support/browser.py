"""Headless Chromium and Firefox, for local files only, behind the same few WebDriver commands."""
import base64
import json
import os
import shutil
import socket
import subprocess
from pathlib import Path
from typing import Any, Callable

from harness import wait_until

SCRIPT_SECONDS = 120


class Chromium:
    def __init__(self, directory: Path) -> None:
        """`directory` holds its profile. Selenium is imported late, so that tests can skip."""
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service

        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                     "disable-background-networking", "disable-component-update",
                     "disable-dev-shm-usage", "host-resolver-rules=MAP * ~NOTFOUND",
                     f"user-data-dir={directory}"):
            options.add_argument(f"--{flag}")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                                       options=options)
        self.driver.set_script_timeout(SCRIPT_SECONDS)

    def visit(self, url: str) -> None:
        self.driver.get(url)

    def run(self, script: str, *arguments: Any) -> Any:
        return self.driver.execute_script(script, *arguments)

    def act(self, source: dict[str, Any]) -> None:
        self.driver.execute("actions", {"actions": [source]})

    def resize(self, width: int, height: int) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def prefer(self, scheme: str) -> None:
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def screenshot(self) -> bytes:
        return self.driver.get_screenshot_as_png()

    def complaints(self) -> list[Any]:
        return self.driver.get_log("browser")

    def quit(self) -> None:
        self.driver.quit()


class Firefox:
    """Debian has no geckodriver, so this speaks Marionette: JSON on loopback, after its length."""

    PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True,
                   "network.captive-portal-service.enabled": False,
                   "network.connectivity-service.enabled": False, "network.proxy.type": 0,
                   "fission.autostart": False, "dom.ipc.processPrelaunch.enabled": False}

    def __init__(self, directory: Path) -> None:
        (directory / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in self.PREFERENCES.items()))
        self.process = subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--remote-allow-system-access",
             "--no-remote", "--profile", directory], env={**os.environ, "HOME": str(directory)},
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            port = directory / "MarionetteActivePort"
            wait_until(lambda: port.exists() and port.read_text(), SCRIPT_SECONDS)
            address = ("127.0.0.1", int(port.read_text()))
            self.stream = socket.create_connection(address, SCRIPT_SECONDS).makefile("rwb")
            self.receive()
            self.send("WebDriver:NewSession", timeouts={"script": SCRIPT_SECONDS * 1000})
        except BaseException:
            self.quit()
            raise

    def receive(self) -> Any:
        length = b""
        while (digit := self.stream.read(1)).isdigit():
            length += digit
        return json.loads(self.stream.read(int(length)))

    def send(self, command: str, **parameters: Any) -> Any:
        message = json.dumps([0, 1, command, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(f"{command}: {error['message']}")
        return result and result.get("value")

    def visit(self, url: str) -> None:
        self.send("WebDriver:Navigate", url=url)

    def run(self, script: str, *arguments: Any) -> Any:
        return self.send("WebDriver:ExecuteScript", script=script, args=arguments)

    def run_in_browser(self, script: str, *arguments: Any) -> Any:
        self.send("Marionette:SetContext", value="chrome")
        result = self.run(script, *arguments)
        self.send("Marionette:SetContext", value="content")
        return result

    def act(self, source: dict[str, Any]) -> None:
        self.send("WebDriver:PerformActions", actions=[source])

    def resize(self, width: int, height: int) -> None:
        """A window has a least width, so the page's frame is narrowed within it."""
        self.send("WebDriver:SetWindowRect", width=max(width, 1280), height=height + 200)
        self.run_in_browser("""const [width, height] = arguments;
            Object.assign(gBrowser.selectedBrowser.style, {width, height});
            """, f"{width}px", f"{height}px")

    def prefer(self, scheme: str) -> None:
        self.run_in_browser("Services.prefs.setIntPref("
                            "'layout.css.prefers-color-scheme.content-override', arguments[0])",
                            ["dark", "light"].index(scheme))

    def screenshot(self) -> bytes:
        return base64.b64decode(self.send("WebDriver:TakeScreenshot", full=False))

    def complaints(self) -> list[Any]:
        """The errors of pages, since the last call."""
        return self.run_in_browser("""const messages = Services.console.getMessageArray();
            Services.console.reset();
            return messages.filter(each => each instanceof Ci.nsIScriptError && !(each.flags & 9) &&
                                           each.sourceName.startsWith("file:")).map(String);""")

    def quit(self) -> None:
        self.process.terminate()
        self.process.wait()


BROWSERS: dict[str, Callable[[Path], Chromium | Firefox]] = \
    {"chromium": Chromium, "firefox": Firefox}
