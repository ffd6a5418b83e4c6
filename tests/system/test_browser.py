"""mitmweb in a real Chromium. With TOOLFIX_SCREENSHOT=docs/mitmweb.png it also takes the README's picture."""

import os
import shutil

from playwright.sync_api import expect, sync_playwright

from tests.support.cases import TWO_TOOLS
from tests.support.client import ask
from tests.support.mitmweb import PASSWORD, mitmweb
from tests.support.scripted_ollama import scripted_ollama
from tests.support.wire import CHAT, COMPLETIONS, MESSAGES, Reply

LEAK = "I'll check the forecast.\n<tool_call>\n<function=get_weather>\n<parameter=city>\nOslo\n</parameter>\n"
LEAK += "<parameter=days>\n3\n</parameter>\n</function>\n</tool_call>"
HTML = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def test_the_view_and_the_filters():
    with scripted_ollama() as ollama, mitmweb(ollama.url) as proxy, sync_playwright() as playwright:
        ollama.script(
            LEAK, "", Reply(calls=[("get_weather", {"city": "Oslo"})]), HTML, Reply("It is", ends="die")
        )
        for route in (COMPLETIONS, MESSAGES, CHAT, CHAT):
            ask(
                proxy.url,
                route,
                TWO_TOOLS,
                model="thinker",
                prompt="Will it rain in Oslo in the next three days?",
            )
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1280, "height": 910})
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        page.goto(f"{proxy.api.base_url}/?token={PASSWORD}")
        rows, content = page.locator(".flow-table tbody tr:has(.col-path)"), page.locator(".contentview")

        rows.nth(0).click()
        page.get_by_role("link", name="Response").click()
        expect(content).to_contain_text("recovered get_weather from qwen_xml text")
        expect(content).to_contain_text("<parameter=city>")
        if path := os.environ.get("TOOLFIX_SCREENSHOT"):
            page.screenshot(path=path)

        rows.nth(2).click()
        expect(content).to_contain_text(HTML)
        assert (content.locator("img, script").count(), page.title() == "run") == (0, False)

        page.get_by_role("link", name="Flow List").click()
        for query, count in (("~marked", 3), ('~comment "toolfix retried"', 1)):
            page.get_by_placeholder("Search").fill(query)
            expect(rows).to_have_count(count)
