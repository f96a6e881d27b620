"""The same page in a second engine. Playwright cannot drive a distribution's Firefox."""

import base64
import io
import shutil
import time
from xml.etree import ElementTree

import pytest
from PIL import Image


@pytest.fixture
def firefox(tmp_path, monkeypatch):
    if not (binary := shutil.which("firefox-esr")):
        pytest.skip("Firefox ESR is not installed")
    marionette = pytest.importorskip("marionette_driver.marionette")
    monkeypatch.chdir(tmp_path)
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    downloads["browser.download.alwaysOpenPanel"] = False
    driver = marionette.Marionette(bin=binary, headless=True, prefs=downloads, port=0)
    driver.start_session()
    yield driver
    driver.quit(in_app=False)
    driver.cleanup()


def test_search_copy_download_and_print(study, firefox, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def saved(label, name):
        find(f"[aria-label='{label}']").click()
        path, deadline = tmp_path / name, time.monotonic() + 30
        while not (path.exists() and path.stat().st_size) and time.monotonic() < deadline:
            time.sleep(0.05)
        return path.read_bytes()

    firefox.navigate(study.page.as_uri())
    find("#search").send_keys("cold")
    assert "up in condition: cold" in find("#summary tbody tr").text
    find("#open-2").click()
    find(".members.reversed button").click()
    svg = ElementTree.fromstring(saved("Save bicluster-2 as SVG", "bicluster-2.svg"))
    assert set(study.frame.columns) < {text.text for text in svg.findall(".//{*}text")}
    image = Image.open(io.BytesIO(saved("Save bicluster-2 as PNG", "bicluster-2.png")))
    assert len(image.getcolors(1 << 24)) > 30
    printed = base64.b64decode(firefox._send_message("WebDriver:Print", {}, key="value"))
    assert printed.startswith(b"%PDF")
    firefox.go_back()
    assert firefox.get_active_element().get_property("id") == "open-2"
    find("#search").clear()
    find("#search").send_keys("\ue009v")  # Ctrl-V
    assert sorted(find("#search").get_property("value").split()) == [f"g{i}" for i in range(40, 50)]
