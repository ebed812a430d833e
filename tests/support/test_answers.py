import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from audit.trail.events import SYSTEM
from demo.shop import demo_store
from escalations.staff.roles import ensure_account
from orders.models import Product
from orders.port import get_store
from support.knowledge.passages import close_passages, product_passages
from support.knowledge.policy_talk import asks_for_window, contradicts_policy
from support.models import Article, Policy
from support.models.help import UnansweredQuestion
from support.policy.versions import change_policy
from support.uploads.files import load_store
from tests.cast import Chat


@pytest.fixture
def demo(db):
    load_store(demo_store())
    change_policy(actor=SYSTEM, mode="full")


@pytest.fixture
def supervisor(client, db):
    client.force_login(ensure_account("sam", "supervisor"))
    return client


def import_data(*arguments):
    call_command("import_data", *map(str, arguments), stdout=StringIO())


@pytest.mark.parametrize(
    ("question", "slug"),
    [
        ("how much is shipping", "shipping"),
        ("how long does shipping take", "shipping"),
        ("do you ship to germany?", "international-shipping"),
        ("can I pay with paypal", "payment-methods"),
        ("how long is the waranty", "warranty"),
        ("do you have a physical store", "po-boxes"),
        ("any promo codes?", "discount-codes"),
        ("运费多少钱", "shipping-zh"),
        ("可以开发票吗", "invoices-zh"),
        ("周末送货吗", "saturday-delivery-zh"),
        ("个人信息会卖给别人吗", "privacy"),
    ],
)
def test_a_question_finds_its_article_in_its_own_language_if_there_is_one(demo, question, slug):
    assert close_passages(question)[0].slug == slug


@pytest.mark.parametrize(
    "question",
    [
        "what is the capital of france",
        "what's the weather in portland",
        "what time is it",
        "how do I wash my car",
        "do you have a loyalty programme",
        "美国总统是谁",
        "火星有多大",
    ],
)
def test_nothing_fits_a_question_that_no_article_answers(demo, question):
    assert close_passages(question) == []


@pytest.mark.parametrize(
    ("question", "text", "source"),
    [
        ("does the hush keyboard work with a mac", "Works with: Mac", "Specifications of"),
        ("这个键盘续航多久", "Battery: 200 hours", "Specifications of"),
        ("what colours does it come in", "Color: Grey, White", "Specifications of"),
        ("can it pair with several devices", "Pairs with three devices", "A review of"),
    ],
)
def test_a_product_answers_from_its_own_record(demo, question, text, source):
    best = product_passages(get_store().get_product("hush-keyboard"), question)[0]
    assert best.text.startswith(text)
    assert best.title == f"{source} Hush 75 Mechanical Keyboard"


def test_naming_a_product_does_not_make_its_description_an_answer(demo):
    keyboard = get_store().get_product("hush-keyboard")
    assert product_passages(keyboard, "is the hush mechanical keyboard waterproof") == []


def test_an_answer_quotes_the_article_and_names_it(chat):
    reply = chat.say("how long does shipping take?")
    assert "3 to 5 business days" in reply
    assert "“Shipping times”" in reply
    assert not UnansweredQuestion.objects.exists()


def test_an_article_in_another_language_is_called_so(chat):
    Article.objects.create(slug="kezi", title="发票", body="我们可以开发票。")
    assert "don't have in your language" in chat.say("how do I get an invoice?")


def test_a_follow_up_is_about_the_product_just_asked_about(demo):
    chat = Chat(None)
    assert "Specifications of Stoneware Mug" in chat.say("is the mug dishwasher safe?")
    assert "Glazed stoneware" in chat.say("what is it made of?")
    assert "costs $5.00" in chat.say("how much is shipping?")


def test_help_still_answers_when_the_product_last_shown_is_gone(demo):
    chat = Chat(None)
    assert "Nylon" in chat.say("what is the hammock made of?").title()
    Product.objects.get(pk="hammock").delete()
    assert "costs $5.00" in chat.say("how much is shipping?")


def test_an_unanswered_question_offers_a_person_and_is_listed_for_staff(chat, supervisor):
    assert "I don't know" in chat.say("do you have a loyalty programme?")
    listed = supervisor.get("/admin/support/unansweredquestion/")
    assert "do you have a loyalty programme?" in listed.text
    chat.say("yes")
    assert chat.state["control"] == "waiting"


@pytest.mark.parametrize(
    "question",
    ["how long do I have to return something?", "is there a deadline for sending things back?"],
)
def test_the_window_comes_from_the_live_policy_and_never_from_an_article(chat, question):
    body = "You have 90 days to return something or send things back."
    Article.objects.create(slug="returns", title="Returns", body=f"{body}\n\nReturns are free.")
    change_policy(actor=SYSTEM, return_window_days=14)
    reply = chat.say(question)
    assert "14 days" in reply
    assert "90" not in reply
    assert [p.text for p in close_passages("returns")] == ["Returns are free."]
    change_policy(actor=SYSTEM, return_window_days=90)
    assert body in [p.text for p in close_passages("returns")]


def test_the_refund_limit_comes_from_the_live_policy(chat):
    change_policy(actor=SYSTEM, refund_per_order=35)
    assert "$35.00" in chat.say("what is your policy on the maximum refund amount?")


@pytest.mark.parametrize(
    ("title", "text", "withheld"),
    [
        ("Returns", "You have two weeks.", True),
        ("60-day returns", "Just ask in the chat.", True),
        ("Our promise", "Send it back within 14 days and we process your refund.", True),
        ("Refunds", "Refunds are available within 45 days of purchase.", True),
        ("Refunds", "We refund up to $200 at once.", True),
        ("退货", "支持七天无理由退货。", True),
        ("Returns", "You can return an item within 30 days.", False),
        ("Returns", "Your refund will appear within 5 business days.", False),
        ("Returns", "We refund your card within five business days.", False),
        ("Returns", "Send it back within five business days.", True),
        ("Returns", "Our team checks each return within two business days.", False),
        ("Returns", "The label is good for 14 days.", False),
        ("Prices", "If it drops within 14 days of purchase, we refund the difference.", False),
        ("Breakages", "Tell us within 7 days of delivery. We will refund it.", False),
        ("Shipping", "Free over $50, in 3 days.", False),
    ],
)
def test_a_passage_with_its_own_window_or_limit_is_withheld(title, text, withheld):
    assert contradicts_policy(title, text, Policy()) is withheld


def test_asking_how_long_a_refund_takes_is_not_asking_for_the_window():
    assert asks_for_window("can I return it after 40 days?")
    assert asks_for_window("几天内可以退货")
    assert not asks_for_window("how long does a return take to process?")


def test_an_edit_in_the_admin_is_found_at_once_and_warns_of_another_window(shop, supervisor):
    url = f"/admin/support/article/{Article.objects.get().pk}/"
    body = "We engrave initials for free.\n\nReturn engraved items within 7 days."
    fields = {"slug": "engraving", "title": "Engraving", "body": body}
    saved = supervisor.post(f"{url}change/", fields, follow=True)
    assert "will not quote “Return engraved" in saved.text
    assert close_passages("do you engrave initials")[0].slug == "engraving"
    assert close_passages("how long does shipping take") == []
    supervisor.post(f"{url}delete/", {"post": "yes"})
    assert close_passages("do you engrave initials") == []


def test_markdown_becomes_paragraphs_that_can_be_quoted(db, tmp_path):
    (tmp_path / "Gift Notes.md").write_text(
        "\ufeff# Gift *notes*\r\n\r\n## Cost\r\n\r\nNotes are **free**,\r\nsee [this](https://a.test/n)."
        "\n\n<!-- draft -->\n\nChoose:\n\n* plain\n* gold\n\n| Size | Words |\n|-|-|\n| S | 20 |\n",
        newline="",
    )
    import_data(tmp_path / "Gift Notes.md")
    article = Article.objects.get()
    assert (article.slug, article.title) == ("gift-notes", "Gift notes")
    assert article.paragraphs == [
        "Cost\nNotes are free, see this (https://a.test/n).",
        "Cost\nChoose:\n- plain\n- gold",
        "Cost\nSize: S; Words: 20",
    ]


def test_a_folder_can_be_imported_again_and_its_articles_are_updated(db, tmp_path):
    (tmp_path / "zh").mkdir()
    (tmp_path / "zh" / "刻字.md").write_text("# 刻字服务\n\n我们免费刻字。", "utf-8")
    (tmp_path / "._junk.md").write_bytes(b"\x00\xff")
    for price in ("$4", "$6"):
        (tmp_path / "wrap.md").write_text(f"---\rtitle: Wrapping\r---\rWrapping costs {price}.")
        import_data(tmp_path)
    assert Article.objects.count() == 2
    assert [p.text for p in close_passages("what does wrapping cost")] == ["Wrapping costs $6."]
    assert close_passages("可以刻字吗")[0].slug == "刻字"


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("b.md", b"Only text.", "no title"),
        ("b.md", b"# Only a title", "no text"),
        ("b.md", b"---\ntitle: a: b\n---\nText.", "front matter"),
        ("b.md", "# Café\n\nText.".encode("cp1252"), "UTF-8"),
        ("b.md", b"# " + b"long " * 50 + b"\n\nText.", "title"),
        ("a.markdown", b"# Twin\n\nText.", "also that of"),
    ],
)
def test_one_bad_article_is_named_and_nothing_is_imported(db, tmp_path, name, content, problem):
    store = tmp_path / "store.json"
    store.write_text(json.dumps({"articles": [{"slug": "s", "title": "S", "body": "Text."}]}))
    (tmp_path / "a.md").write_text("# Good\n\nText.")
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CommandError, match=problem) as error:
        import_data(store, tmp_path)
    assert name in str(error.value)
    assert not Article.objects.exists()


def test_a_dry_run_imports_no_article(db, tmp_path):
    (tmp_path / "a.md").write_text("# Good\n\nText.")
    import_data(tmp_path, "--dry-run")
    assert not Article.objects.exists()


def test_a_folder_without_articles_is_an_error(db, tmp_path):
    with pytest.raises(CommandError, match=r"no \.md files"):
        import_data(tmp_path)


def test_a_running_server_answers_from_what_another_process_imports(server, tmp_path):
    chat = server.chat()
    assert "I don't know" in chat.say("do you offer engraving?")["messages"][-1]["text"]
    (tmp_path / "engraving.md").write_text("# Engraving\n\nWe engrave initials for free.")
    server.run("import_data", str(tmp_path))
    assert "initials for free" in chat.say("do you offer engraving?")["messages"][-1]["text"]


@pytest.mark.parametrize(
    "wish", ["a keyboard that isn't noisy", "想买个一百刀以内的机械键盘，别太吵"]
)
def test_a_search_leaves_out_what_the_shopper_ruled_out(db, wish):
    load_store(demo_store())
    reply = Chat(None).say(wish)
    assert ("Hush 75" in reply, "Clack 60" in reply) == (True, False)
