"""The review page in headless Chromium. Set SCREENSHOTS to a directory to keep images of it."""

import csv
import os
import shutil
from pathlib import Path

import openpyxl
import pytest
from register_pages import ACCOUNT_NUMBER, AMOUNT, DAY, correct, record_cheque

from chequefields.checks.base import get_value
from chequefields.register import Register
from chequefields.results import QualityIssue

webdriver = pytest.importorskip("selenium.webdriver")
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver"),
]
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --disable-dev-shm-usage"
)
DESKTOP, PHONE = (1366, 768), (360, 740)
TIMEOUT = 60


class Browser(webdriver.Chrome):
    def find(self, selector):
        return self.find_element("css selector", selector)

    def get_texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.innerText)"
        return self.execute_script(script, selector)

    def wait_until(self, condition):
        return WebDriverWait(self, TIMEOUT, poll_frequency=0.02).until(lambda _: condition())

    def wait_for_text(self, selector, text):
        self.wait_until(lambda: any(text in actual for actual in self.get_texts(selector)))

    def wait_until_idle(self):
        self.wait_until(lambda: self.find("main").get_attribute("aria-busy") == "false")

    def open_page(self, service, size=DESKTOP, user="Asha"):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": size == PHONE}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.get(f"{service.client.base_url}/health")
        self.execute_script("localStorage.clear(); if (arguments[0]) localStorage.user = arguments[0]", user)
        self.get(str(service.client.base_url))

    def press(self, *keys, modifier=None):
        """Type into the focused element, and wait for the change that this starts."""
        actions = ActionChains(self, duration=0)
        if modifier:
            actions.key_down(modifier).send_keys(*keys).key_up(modifier).perform()
        else:
            actions.send_keys(*keys).perform()
        self.wait_until_idle()

    def get_focus(self):
        """Return the open item's id, and the focused control's name or the focused element's id."""
        item_id, name = self.execute_script(
            "const element = document.activeElement;"
            "return [location.hash.slice(1), element.closest('.control')?.dataset.name ?? element.id]"
        )
        return int(item_id or 0), name

    def keep_screenshot(self, name):
        if directory := os.environ.get("SCREENSHOTS"):
            self.save_screenshot(Path(directory, f"{name}.png"))


@pytest.fixture(scope="module")
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*FLAGS.split(), *(["--no-sandbox"] if is_root else [])]:
        options.add_argument(flag)
    with Browser(options, webdriver.ChromeService(DRIVER)) as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    yield chromium
    errors = [entry for entry in chromium.get_log("browser") if entry["source"] != "network"]
    chromium.get("about:blank")
    assert [
        entry for entry in errors if entry["level"] == "SEVERE" and "beforeunload" not in entry["message"]
    ] == []


@pytest.fixture
def register(tmp_path):
    with Register(tmp_path / "register.sqlite") as register:
        yield register


@pytest.fixture
def page_service(start_service, register):
    return start_service(register=register.path)


def test_page_keyboard_answers_every_question_across_cheques(browser, page_service, register):
    unsure = {"date": {"guess": DAY}, "amount": {"guess": AMOUNT}, "words": {}, "signed": None}
    record_cheque(register, "<i>चेक.jpg", 1, has_image=True, **unsure)
    record_cheque(register, "passes.jpg", 2)
    record_cheque(register, "c.jpg", 3, has_image=True, ifsc=None, cts=None)
    record_cheque(register, "d.jpg", 4, has_image=True, name={})
    browser.open_page(page_service, user=None)
    browser.wait_until_idle()
    browser.wait_for_text("#queue-review", "3")
    browser.keep_screenshot("desktop")
    assert "<i>चेक.jpg" in browser.find("#item .title").text
    assert register.path in browser.find("#storage").text
    values = [browser.find(f"[data-name={key}] input").get_attribute("value") for key in ("date", "amount")]
    assert values == ["10/03/2026", "1,25,000.50"]

    ActionChains(browser).send_keys("31/02/2016", Keys.ENTER).perform()
    browser.wait_until(browser.find("#user-dialog").is_displayed)
    browser.press("Meera", Keys.ENTER)
    assert "not a day" in browser.find("[data-name=date] .error").text
    for keys, expected_focus in [
        ((Keys.ESCAPE, Keys.ENTER), (1, "amount")),
        ((Keys.ENTER,), (1, "words")),
        ((Keys.ENTER,), (1, "words")),  # Without a guess, Enter does not mean blank.
        (("12500", Keys.ENTER), (1, "next-item")),  # A failure stays on screen.
    ]:
        browser.press(*keys)
        assert browser.get_focus() == expected_focus
    assert "say 1,25,000.50 but the words say 12,500" in browser.find("#problems").text
    browser.keep_screenshot("desktop_failed")
    browser.press("z", modifier=Keys.CONTROL)
    for keys, expected_focus in [
        (("125000.50", Keys.ENTER), (1, "signed")),
        ((Keys.ENTER,), (1, "signed")),
        (("y",), (3, "ifsc")),
    ]:
        browser.press(*keys)
        assert browser.get_focus() == expected_focus
    for expected_focus in [(1, "signed"), (1, "words")]:
        browser.press("z", modifier=Keys.CONTROL)
        assert browser.get_focus() == expected_focus
    browser.press("125000.50", Keys.ENTER)
    browser.press("y")
    browser.press("b", modifier=Keys.ALT)
    browser.press("y")
    assert browser.get_focus() == (3, "ifsc_matches_code_line")
    browser.keep_screenshot("desktop_check")
    browser.press("y")
    browser.press("y")
    assert browser.get_focus() == (4, "name")
    browser.press("b", modifier=Keys.ALT)
    browser.press(Keys.ENTER)
    browser.wait_for_text("#idle h2", "All done")
    assert [item.queue for item in register.iter_items()] == ["pass", "pass", "pass", "fail"]
    assert {entry.user for entry in register.get_item(1).corrections} == {"Meera"}


def test_page_unsaved_text_survives_arrivals_and_conflicts(browser, page_service, register):
    item = record_cheque(register, has_image=True, date={}, acno={})
    browser.open_page(page_service)
    browser.wait_until_idle()
    date_input = browser.find("[data-name=date] input")
    browser.press("1/3/2")
    position = date_input.rect
    for serial in range(2, 32):
        record_cheque(register, f"{serial}.jpg", serial, has_image=serial == 2, date={})
    browser.wait_for_text("#queue-review", "31")
    assert (browser.get_focus(), date_input.rect) == ((1, "date"), position)

    browser.find("[data-name=acno] input").click()
    browser.find("[data-format=csv]").click()
    alert = browser.switch_to.alert
    assert "unsaved text in Date" in alert.text
    alert.dismiss()
    assert register.get_item(1).corrections == ()

    correct(register, item, "field", "date", "02/03/2026", user="Ravi")
    date_input.send_keys("6", Keys.ENTER)
    browser.wait_for_text("[data-name=date] .error", "Ravi changed date from unknown to 02/03/2026")
    assert get_value(register.get_item(1).result, "date").day == 2
    browser.press(Keys.ENTER)
    browser.press(Keys.ENTER)
    assert (get_value(register.get_item(1).result, "date").day, browser.get_focus()) == (1, (2, "date"))

    browser.find("#next-page").click()
    browser.wait_until(lambda: len(browser.get_texts("#entries li")) == 5)
    browser.find("#filters [name=number]").send_keys("000001", Keys.ENTER)
    browser.wait_until(lambda: len(browser.get_texts("#entries li")) == 1)
    browser.wait_for_text("#entries li", "₹1,25,000.50")


def test_page_upload_settings_status_restart_and_download(
    browser, start_service, register, generated_scan, tmp_path
):
    service = start_service(register=register.path)
    (junk := tmp_path / "junk.png").write_bytes(b"junk")
    browser.open_page(service)
    browser.wait_for_text("#idle h2", "No cheques yet")
    browser.find("[popovertarget=upload-options]").click()
    browser.find("#upload-options [name=on]").send_keys("10/03/2026", Keys.ESCAPE)
    browser.find("#files").send_keys(f"{generated_scan}\n{generated_scan}\n{junk}")
    browser.wait_for_text("#notices", "junk.png")
    assert "already in the register, as item 1" in browser.find("#notices").text
    browser.press(Keys.ENTER)  # Confirms the fake models' guess, which is one day late.
    assert "Post-dated: 11/03/2026 is after 10/03/2026. (Return code 30)" in browser.find("#problems").text

    browser.press("z", modifier=Keys.ALT)
    assert browser.find("#zoom canvas").size["width"] >= 2000
    browser.keep_screenshot("zoom")
    browser.press(Keys.ESCAPE)

    browser.set_network_conditions(offline=True, latency=0, throughput=-1)
    browser.find("[data-name=on] input").send_keys(Keys.CONTROL, "a", Keys.NULL, "11/3/26", Keys.ENTER)
    browser.wait_until(browser.find("#connection").is_displayed)
    browser.delete_network_conditions()
    browser.wait_for_text("#item .badge", "Pass")
    browser.refresh()
    browser.wait_for_text("#item .title", "Payment on 11/03/2026")
    service.process.kill()
    browser.open_page(start_service(register=register.path))
    browser.wait_for_text("#idle h2", "All done")
    browser.find("#queue-pass").click()
    browser.wait_for_text("#entries", "₹")
    browser.find("#entry-1").click()
    browser.wait_until_idle()

    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    for suffix in ("csv", "xlsx"):
        browser.find(f"[data-format={suffix}]").click()
        browser.wait_until((tmp_path / f"cheques.{suffix}").exists)
    (row,) = csv.DictReader((tmp_path / "cheques.csv").read_text("utf-8").splitlines())
    assert (row["verdict"], row["date"], row["confirmed"]) == ("pass", "2026-03-11", "date")
    assert openpyxl.load_workbook(tmp_path / "cheques.xlsx").active["C2"].value == 125000.5

    browser.find("[data-name=payee] input").send_keys("Vikram Singh", Keys.ENTER)
    browser.wait_for_text("#problems", "Vikram Singh")
    for status, badge in [("returned", "Returned"), ("active", "Fail"), ("removed", "Removed")]:
        browser.wait_until_idle()
        browser.find(f"[data-status={status}]").click()
        browser.wait_for_text("#item .badge", badge)
    browser.wait_until_idle()
    browser.find("#item-purpose").send_keys("KYC")
    browser.wait_for_text("#kyc", "SBIN0001234")
    browser.keep_screenshot("desktop_kyc")

    browser.execute_script(
        "const dataTransfer = new DataTransfer(); dataTransfer.items.add(new File([], 'empty.jpg'));"
        "document.dispatchEvent(new DragEvent('drop', {dataTransfer}));"
    )
    browser.wait_for_text("#notices", "empty.jpg: the file is empty")


def test_page_phone_asks_for_key_and_leads_with_kyc_details(browser, start_service, register, generated_scan):
    issues = (QualityIssue("glare", "acno", "Tilt the cheque away from the light."),)
    unread = {"acno": {"guess": ACCOUNT_NUMBER}, "quality_issues": issues}
    record_cheque(register, purpose="kyc", has_image=True, **unread)
    record_cheque(register, "b.jpg", 2, has_image=True, date={"guess": DAY}, signed=None)
    browser.open_page(start_service(register=register.path, api_key="sesame"), PHONE)
    for key in ("wrong", "sesame"):
        browser.wait_until(browser.find("#key-dialog").is_displayed)
        browser.find("#key-dialog input").send_keys(key, Keys.ENTER)
        if key == "wrong":
            browser.wait_for_text("#key-dialog[open] .error", "That key is wrong.")
    browser.wait_for_text("#retake", "Tilt the cheque")
    browser.keep_screenshot("phone_retake")
    assert browser.get_texts("#kyc div:has(button) dt") == ["IFSC", "Bank", "Account holder"]

    browser.find("#upload-purpose").send_keys("KYC")
    browser.find("#camera").send_keys(str(generated_scan))
    browser.wait_for_text("#item .badge", "Pass")
    assert browser.get_texts("#kyc dd")[:3] == ["003456789012345", "SBIN0001234", "State Bank of India"]
    assert browser.find("#kyc").rect["y"] + browser.find("#kyc").rect["height"] < PHONE[1]
    browser.find("#kyc button").click()
    browser.wait_for_text("#message", "Account number copied.")
    browser.execute_cdp_cmd("Browser.grantPermissions", {"permissions": ["clipboardReadWrite"]})
    assert browser.execute_script("return navigator.clipboard.readText()") == "003456789012345"
    browser.keep_screenshot("phone_kyc")

    browser.execute_script("scrollTo(0, document.body.scrollHeight)")
    browser.find("#entry-2").click()
    browser.wait_for_text("#item .title", "b.jpg")
    browser.keep_screenshot("phone_payment")
    assert browser.execute_script("return document.documentElement.scrollWidth") <= PHONE[0]
