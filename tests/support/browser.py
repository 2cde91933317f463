"""Debian's Chromium, without a screen."""

from support.programs import lacking, require_tool

try:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
except ImportError:
    lacking("python3-selenium")


def launch():
    options = webdriver.ChromeOptions()
    options.binary_location = require_tool("chromium")
    # Its sandbox does not run as root. It is to reach nothing but the collector.
    for flag in ("headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage"):
        options.add_argument(f"--{flag}")
    options.add_argument("--no-proxy-server")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    options.ignore_local_proxy_environment_variables()
    return webdriver.Chrome(service=Service(require_tool("chromedriver")), options=options)


def emulate(browser, width, height, scheme="light", scale=1):
    metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
