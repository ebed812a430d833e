"""Files as shops and their site generators really write them."""

from pathlib import Path

import pytest
from django.core.management import CommandError

from audit.privacy.erasure import erase_person
from audit.trail.events import SYSTEM
from orders.models import Customer, Order
from orders.port import get_store
from support.models import Article
from support.privacy.people import find_person
from tests.cast import Chat
from tests.orders.exports import LEGACY, PRODUCTS, imported, order, table

FILES = Path(__file__).with_name("files")
CURRENT = (
    "Customer ID,First Name,Last Name,Email,Default Address Address1,Default Address City,"
    "Default Address Province Code,Default Address Country Code,Default Address Zip,Phone,Total Spent\n"
)
ELODIE = "'7001,Élodie,Müller,elodie@example.com,1 High St,Boston,MA,US,'02134,'+16175550100,9.00\n"
OLDER = "First Name,Last Name,Email,Address1,City,Province,Province Code,Country,Country Code,Zip\n"


def article(load, text):
    report = load(text, name="help.md")
    return Article.objects.get(slug="help"), report


def test_toml_front_matter_and_shortcodes_are_not_quoted_to_customers(chat, load):
    found, report = article(load, (FILES / "toml-front-matter.md").read_text())
    assert found.title == "Posting live plants"
    said = chat.say("What does plant postage cost?")
    assert "$12, by overnight courier" in said
    assert not {"+", "{", "="} & set(said + found.body)
    assert "not used: 1 (help: keywords)" in report
    assert "template tags that were taken out: 1" in report


@pytest.mark.parametrize(
    "head",
    [
        '{\n  "title": "Plants",\n  "weight": 3\n}',
        ';;;\n"title": "Plants", "weight": 3\n;;;',
        '---toml\ntitle = "Plants"\nweight = 3\n---',
        '+++\r\ntitle = "Plants"\r\n[weight]\r\nx = 3\r\n+++',
        "---\ntitle: Plants\nweight: 3\n...",
        "Title: Plants\nWeight: 3",
    ],
)
def test_every_kind_of_front_matter_gives_its_title_and_no_text(load, head):
    found, report = article(load, f"{head}\n\nWater them.{{% comment %}}Or not{{% endcomment %}}")
    assert (found.title, found.body) == ("Plants", "Water them.")
    assert "help: weight" in report


@pytest.mark.parametrize("text", ['+++\ntitle = "A"\n\n# A\n\nText', "+++\ntitle: A\n+++\nText"])
def test_front_matter_that_cannot_be_read_is_refused_and_not_quoted(load, text):
    with pytest.raises(CommandError, match="front matter cannot be read"):
        load(text, name="help.md")


def test_the_questions_of_faq_front_matter_are_answered(chat, load):
    _found, report = article(load, (FILES / "faq-front-matter.md").read_text())
    assert "questions from front matter: 1" in report
    assert "inside Norway only" in chat.say("Do you ship abroad?")


@pytest.mark.parametrize(
    "head",
    [
        '+++\ntitle = "FAQ"\n[[params.faqs]]\nQuestion = "Why?"\nAnswer = "**Because.**"\n+++',
        "---\ntitle: FAQ\nparts:\n- name: A\n  items:\n  - {title: 'Why?', content: Because.}\n---",
        "---\ntitle: FAQ\nfaq:\n  Why?: Because.\n---",
    ],
)
def test_an_article_may_be_only_its_questions_however_they_are_named(load, head):
    assert article(load, head)[0].plain_body == "Why?\nBecause."


def test_a_draft_is_left_out(load):
    assert "drafts: 1" in load('+++\ntitle = "Sale"\ndraft = true\n+++\nSoon.', name="sale.md")
    assert not Article.objects.exists()


def test_shopifys_customer_export_is_imported(load):
    report = load((FILES / "customers.csv").read_text())
    assert "Shopify's customer export\n  " in report
    assert "too incomplete to keep: 1 (row 2)" in report
    assert get_store().find_customer("t@example.com").name == "Test Buyer"


def test_an_exported_customer_signs_in_with_shopifys_id_and_gets_no_storefront(load):
    load(CURRENT + ELODIE)
    load(order(Email="elodie@example.com"))
    customer = get_store().get_customer("7001")
    assert (str(customer.address), customer.phone) == (
        "1 High St, Boston, MA 02134, US",
        "+16175550100",
    )
    assert [each.number for each in get_store().list_orders("7001", 5)] == ["#5001"]
    assert not get_store().supports("update_account")


def test_a_buyer_keeps_their_orders_when_the_customer_export_comes_later(load):
    load(order(Email="Elodie@example.com"))
    load(CURRENT + ELODIE)
    customer = get_store().find_customer("elodie@example.com")
    assert (customer.name, customer.id) == ("Élodie Müller", Order.objects.get().customer_id)


def test_a_customer_export_that_went_through_a_spreadsheet_keeps_its_ids(load):
    load(CURRENT + ELODIE.replace("'7001", "7001.0"))
    assert Customer.objects.get().pk == "7001"
    with pytest.raises(CommandError, match=r"Row 3.*totals or notes"):
        load(CURRENT + ELODIE + "Checked by Jane\n")


def test_the_older_customer_export_has_no_ids(load):
    rows = "小明,王,ming@example.com,1 High St,Boston,Massachusetts,MA,United States,US,02134\nNo,Mail\n"
    assert "neither an id nor an e-mail address: 1 (row 3)" in load(OLDER + rows)
    load(OLDER + rows)
    assert [(each.name, each.guest) for each in Customer.objects.all()] == [("王小明", True)]


def test_a_customer_export_takes_over_no_account_of_the_store(shop, load):
    rows = "c1,Eve,Other,eve@example.com\n9,Eve,Other,BEN@example.com\n"
    assert "that this store owns: 2" in load(CURRENT + rows)
    assert not Customer.objects.filter(name="Eve Other").exists()
    assert "ada@example.com" in Chat("c1").say("show my account details")


def test_a_customer_follows_newer_exports_until_they_are_erased(load):
    load(CURRENT + ELODIE, hours_old=3)
    load(CURRENT + ELODIE.replace("elodie@", "new@"), hours_old=1)
    assert "known from a newer export: 1" in load(CURRENT + ELODIE, hours_old=2)
    erase_person(person=find_person("new@example.com"), actor=SYSTEM)
    again = ELODIE + ELODIE.replace("7001", "7002").replace("elodie@", "new@")
    assert "who were erased: 2" in load(CURRENT + again)
    assert not Customer.objects.exclude(name="", email="").exists()


@pytest.mark.parametrize(
    "label", [{}, {"Name": "Total"}, {"Email": "Grand total:"}, {"Name": "合计"}]
)
def test_a_row_of_totals_is_left_out_and_counted(load, label):
    report = load([*order(), {"Total": "54.00", "Lineitem quantity": "3"} | label])
    assert "left out, holding only totals: 1 (row 4)" in report
    assert Order.objects.count() == 1


@pytest.mark.parametrize(
    "text",
    [
        LEGACY + PRODUCTS + "Total,,,,,,,,11,97.00",
        CURRENT + ELODIE + "Total,,,,,,,,,,9.00\n",
    ],
)
def test_every_export_may_end_in_totals(load, text):
    assert "holding only totals: 1" in load(text)


def test_a_note_under_the_rows_is_named_as_one(load):
    with pytest.raises(CommandError, match=r"Row 4.*Delete any row of totals or notes"):
        load(table(order()) + "Checked by Jane\n")


@pytest.mark.parametrize("name", ["orders.csv", "store.json", "help.md"])
@pytest.mark.parametrize("content", ["", "\ufeff", " \r\n\n"])
def test_an_empty_file_is_called_empty(load, name, content):
    with pytest.raises(CommandError, match="The file is empty"):
        load(content, name=name)


@pytest.mark.parametrize(("cell", "tax"), [("0E-02", "0"), ("0e+00", "0"), ("5E-02", "0.05")])
def test_an_exact_amount_may_be_in_scientific_notation(load, cell, tax):
    load(order(Taxes=cell, Total=f"54{tax[1:]}"))
    assert float(imported().tax) == float(tax)
