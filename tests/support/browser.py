"""Debian's Chromium, without a screen."""

from support.collector import eventually
from support.programs import lacking, require_tool

try:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
except ImportError:
    lacking("python3-selenium")


TAB, ENTER, RIGHT, DOWN = "\ue004", "\ue007", "\ue014", "\ue015"


def launch():
    options = webdriver.ChromeOptions()
    options.binary_location = require_tool("chromium")
    # Its sandbox does not run as root. It is to reach nothing but the collector.
    for flag in ("headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage"):
        options.add_argument(f"--{flag}")
    options.add_argument("--no-proxy-server")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    options.accept_insecure_certs = True  # Those of the tests' own proxy.
    options.ignore_local_proxy_environment_variables()
    return webdriver.Chrome(service=Service(require_tool("chromedriver")), options=options)


def emulate(browser, width, height, scheme="light", scale=1):
    metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, collector, view=""):
        self.browser.get("about:blank")
        self.browser.get(f"{collector.url}/#/{view}")
        eventually(lambda: self.texts("main:not([aria-busy]) h1"))
        return self

    def texts(self, selector, attribute="textContent"):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e[arguments[1]])"
        return self.browser.execute_script(script, selector, attribute)

    def shows(self, selector, text):
        eventually(lambda: any(text in found for found in self.texts(selector)))

    def click(self, label, within="main"):
        """The first link or button with that text."""
        script = (
            "[...document.querySelectorAll(arguments[0])].find(e => e.textContent == arguments[1])"
        )
        selector = f":is({within}) :is(a, button)"
        eventually(lambda: self.browser.execute_script(f"return {script}", selector, label)).click()

    def count(self):
        """Of a list, once it has answered."""
        status = eventually(lambda: self.texts("main:not([aria-busy]) [role=status]"))[0]
        return int(status.split(" of ")[-1].split()[0].replace(",", ""))

    def follow(self, selector, index=0):
        self.browser.execute_async_script(
            "addEventListener('hashchange', () => arguments[2](), {once: true});"
            "document.querySelectorAll(arguments[0])[arguments[1]].click()",
            selector,
            index,
        )
        eventually(lambda: self.texts("main:not([aria-busy]) h1"))
        return self

    def hurry(self, patience_ms=10000):
        """From its next refresh on, the page refreshes a hundred times as often."""
        self.browser.execute_script(
            "window.wait ??= setTimeout.bind(window);"
            "setTimeout = (work, ms) => wait(work, {15000: 150, 10000: arguments[0]}[ms] ?? ms);"
            "dispatchEvent(new Event('online'))",
            patience_ms,
        )
        return self

    def save_downloads(self, folder):
        behaviour = {"behavior": "allow", "downloadPath": str(folder)}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def press(self, keys):
        self.browser.switch_to.active_element.send_keys(keys)

    def value(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def errors(self):
        return [entry["message"] for entry in self.browser.get_log("browser")]
