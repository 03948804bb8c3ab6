"""docs/go-live.md, followed outside demo mode, with the settings and commands read from the page itself."""

import base64
import json
import re
import secrets
import sys
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.support import ROOT, eventually, free_port, servers
from tests.support.chat import token
from tests.support.pages import confirm_cards, reply, say
from tests.support.processes import direct

PAGE = (ROOT / "docs/go-live.md").read_text()
OWNER = {"USERNAME": "owner", "EMAIL": "owner@example.com", "PASSWORD": "a long enough password"}
SHOPIFY = """\
Name,Email,Financial Status,Fulfillment Status,Currency,Total,Created at,Lineitem quantity,Lineitem name,\
Lineitem price,Lineitem sku,Cancelled at,Refunded Amount,Billing Name,Phone
#1001,ada@example.com,paid,unfulfilled,CNY,268.00,{placed},1,Teapot,268.00,T1,,0.00,Ada Chen,
"""


@pytest.fixture
def go_live(deployment, request):
    """Does step 1, with as many of the page's .env blocks as are asked for."""
    port, shop_port = free_port(), free_port()
    deployment.url, deployment.shop = f"http://127.0.0.1:{port}", f"http://localhost:{shop_port}"
    del deployment.environment["CSAGENT_IDENTITY_SECRET"]
    deployment.environment |= {f"DJANGO_SUPERUSER_{name}": value for name, value in OWNER.items()}

    def start(blocks):
        text = "".join(re.findall(r"```dotenv\n(.*?)```", PAGE, re.S)[:blocks])
        text = text.replace("https://support.example.com", deployment.url)
        text = text.replace("https://shop.example.com", deployment.shop)
        text = text.replace("<openssl rand -base64 32>", base64.b64encode(secrets.token_bytes(32)).decode())
        text = re.sub("<openssl rand -hex 32>", lambda match: secrets.token_hex(32), text)
        (deployment.directory / ".env").write_text(text)
        *set_up, serve = re.findall(r"^csagent (\w+)$", PAGE, re.M)
        for command in set_up:
            deployment.run(command, *["--noinput"] * (command == "createsuperuser"))
            if command == "migrate" and request.config.has_services:
                deployment.worker()
                deployment.beat()
        deployment.web(serve, port)
        deployment.environment |= dict(line.split("=", 1) for line in text.splitlines())
        return deployment

    with ExitStack() as stack:
        if request.config.has_services:
            postgres, redis = servers.Postgres(), servers.Redis()
            stack.callback(postgres.stop)
            stack.callback(redis.stop)
            deployment.environment |= {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        yield start


def open_widget(page):
    page.get_by_role("button", name="Tea Shop Support").click()
    chat = page.frame_locator("#csagent iframe")
    expect(chat.locator("#connection")).to_have_attribute("data-status", "online")
    return chat


def test_a_shop_with_its_own_site(go_live, new_page):
    live = go_live(blocks=2)
    live.start(sys.executable, ROOT / "examples/shop.py", live.shop.rpartition(":")[2])
    eventually(lambda: servers.answers(lambda: direct.open(live.shop).close(), OSError))
    assert re.search(r"<script.*</script>", PAGE)[0].replace("https://support.example.com", live.url) in (
        direct.open(live.shop).read().decode()
    )
    page = new_page(viewport={"width": 1200, "height": 800})
    page.goto(f"{live.shop}/sign-in/ada")

    # The first token is about to expire, so the conversation has to outlive it.
    brief = token("ada", seconds=4, secret=live.environment["CSAGENT_IDENTITY_SECRET"])
    page.route("**/support-token", lambda route: route.fulfill(body=brief), times=2)
    chat = open_widget(page)
    expect(chat.locator(".mark")).to_have_css("background-color", "rgb(138, 59, 18)")
    say(chat, "Show order A1002")
    expect(reply(chat)).to_contain_text("can't find order")
    page.wait_for_timeout(4000)
    say(chat, "Cancel order A1001")
    confirm_cards(chat)
    expect(reply(chat)).to_have_text("Order A1001 is cancelled. ¥268.00 has been refunded.")
    expect(chat.locator(".customer")).to_have_count(2)
    assert json.load(direct.open(f"{live.shop}/records")) == ["cancelled A1001", "refunded 268.00 on A1001"]
    assert page.context.cookies(live.url) == []

    chat.locator("#text").fill("half typed by Ada")
    for user, sees in (("bo", "A1002"), ("", "form")):
        page.context.request.get(f"{live.shop}/sign-in/{user}")
        page.evaluate("csagent.refresh()")
        expect(chat.locator("#welcome")).to_be_visible()
        expect(chat.locator("#log")).to_be_empty()
        expect(chat.locator("#text")).to_have_value("")
        say(chat, "Show my orders")
        expect(reply(chat)).to_contain_text(sees)

    elsewhere = new_page()
    elsewhere.goto(live.shop.replace("localhost", "127.0.0.1"))
    expect(elsewhere.locator("#csagent")).to_have_count(0)
    assert (
        direct.open(f"{live.url}/embed").headers["Content-Security-Policy"].endswith(f"ancestors {live.shop}")
    )


def test_a_shop_with_only_files_a_guest_link_and_staff(go_live, new_page, tmp_path):
    live = go_live(blocks=1)
    (tmp_path / "orders_export.csv").write_text(SHOPIFY.format(placed=f"{datetime.now(UTC):%F %T %z}"))
    admin = new_page(viewport={"width": 1360, "height": 900})
    admin.goto(f"{live.url}/admin/")
    admin.fill("[name=username]", OWNER["USERNAME"])
    admin.fill("[name=password]", OWNER["PASSWORD"])
    admin.press("[name=password]", "Enter")
    admin.get_by_role("link", name="Order imports").click()
    admin.set_input_files("[name=files]", tmp_path / "orders_export.csv")
    admin.get_by_role("button", name="Check the files").click()
    admin.get_by_role("button", name="Import orders").click()
    expect(admin.locator("#import-state")).to_have_text("Imported")

    guest = new_page()
    guest.goto(live.url)
    say(guest, "Cancel order #1001")
    guest.fill("[name=number]", "#1001")
    guest.fill("[name=contact]", "Ada@example.com")
    guest.press("[name=contact]", "Enter")
    confirm_cards(guest)
    expect(reply(guest)).to_contain_text("is with our staff")

    admin.get_by_role("link", name="Requests").first.click()
    admin.get_by_role("link", name="Cancellation · ¥268.00").click()
    admin.get_by_role("button", name="Approve").click()
    expect(guest.locator(".notice").last).to_contain_text("is cancelled. The shop owes you ¥268.00")
    admin.get_by_role("link", name="Refunds").first.click()
    admin.get_by_role("link", name="¥268.00").click()
    admin.get_by_role("button", name="Mark as paid").click()
    guest.reload()
    expect(guest.locator(".notice").last).to_contain_text("¥268.00 has been refunded")
