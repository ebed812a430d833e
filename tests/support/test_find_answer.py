from io import StringIO
from pathlib import Path

import pytest
from django.core.management import call_command

from demo.shop import demo_store
from orders.port import get_store
from orders.search import reranker
from support.knowledge.answers import CLEAR, find_answer
from support.knowledge.passages import find_passages
from support.models import Article
from support.models.help import IndexedParagraph
from support.uploads.files import load_store

SHOPS = Path(__file__).parents[1] / "benchmarks" / "answers"


@pytest.fixture(autouse=True, scope="module")
def _downloaded():
    reranker.reranker_loader().start().join()


@pytest.fixture
def demo(db):
    load_store(demo_store())


@pytest.fixture
def coffee(db):
    call_command("import_data", str(SHOPS / "coffee"), stdout=StringIO())


def test_the_reranker_scores_as_its_publisher_says():
    score, asked = reranker.reranker_loader().get().score, "How many people live in Berlin?"
    answer = (
        "Berlin had a population of 3,520,031 registered inhabitants "
        "in an area of 891.82 square kilometers."
    )
    assert score(asked, answer) == pytest.approx(8.6, abs=0.5)
    assert score(asked, "Berlin is well known for its museums.") == pytest.approx(-4.3, abs=0.5)


def test_a_later_paragraph_is_quoted_whole_under_its_heading(coffee):
    passage = find_answer("can i freeze it").passage
    assert passage.title == "FAQ"
    assert passage.text == (
        "How should I keep my coffee?\nIt tastes best within six weeks of the roast date. "
        "Unopened bags freeze well for three months."
    )


@pytest.mark.parametrize("more_rows", [0, 20])
def test_a_short_table_is_quoted_whole_and_a_long_one_by_the_row(db, tmp_path, more_rows):
    (tmp_path / "post.md").write_text(
        "# Postage\n\n## Rates\n\n### Abroad\n\n| Country | Cost | Note |\n|-|-|-|\n"
        "| Japan | $30 | |\n| Brazil | $25 | slow |\n"
        + "".join(f"| Zone {number} | $40 | |\n" for number in range(more_rows))
    )
    call_command("import_data", str(tmp_path), stdout=StringIO())
    answer = find_answer("how much is postage to japan")
    others = "" if more_rows else "\nCountry: Brazil; Cost: $25; Note: slow"
    assert answer.passage.text == f"Rates\nAbroad\nCountry: Japan; Cost: $30{others}"


@pytest.mark.parametrize(
    "text", ["are you hiring", "do you sell tea", "", "?", "\ud800\x00", "火星有多大", "zq " * 1300]
)
def test_it_declines_what_no_article_answers(coffee, text):
    assert find_answer(text) is None


def test_a_general_question_is_clear_and_a_request_is_not(demo):
    answer = find_answer("Can I collect it myself?")
    assert "online only" in answer.passage.text
    assert answer.score >= CLEAR
    for request in ("where is my order", "cancel my order", "can you cancel order 1002?"):
        answer = find_answer(request)
        assert answer is None or answer.score < CLEAR


def test_a_product_answers_for_itself_and_leaves_the_rest_to_the_articles(demo):
    products = [get_store().get_product("hush-keyboard")]
    assert find_answer("does it work with a mac", products).passage.from_product
    assert find_answer("how much is shipping", products).passage.slug == "shipping"
    assert find_answer("is the hush mechanical keyboard waterproof", products) is None
    assert find_answer("这个键盘续航多久", products).passage.text.startswith("Battery: 200 hours")


def test_a_products_fact_in_other_words_is_an_answer(demo):
    answer = find_answer("what is it made of?", [get_store().get_product("hammock")])
    assert "nylon" in answer.passage.text


def test_claude_is_shown_what_is_too_loose_a_fit_to_quote(coffee):
    assert find_answer("do you do wholesale") is None
    assert any("Trade prices" in each.text for each in find_passages("do you do wholesale"))


def test_chinese_questions_and_articles_are_answered(demo):
    assert find_answer("运费多少钱").passage.slug == "shipping-zh"
    Article.objects.filter(slug="invoices").delete()
    assert find_answer("how do I get an invoice?").passage.slug == "invoices-zh"


def test_a_window_that_is_not_the_policys_is_no_answer(db):
    Article.objects.create(slug="r", title="Returns", body="You have 90 days to return an item.")
    assert find_answer("how many days do I have to return an item?") is None


def test_without_its_reranker_it_still_answers_and_says_why(coffee, settings, tmp_path, caplog):
    settings.RERANKER = str(tmp_path)
    assert find_passages("is it vegan")
    assert "reranker" not in caplog.text  # Claude's search does not load it
    assert "vegan" in find_answer("is it vegan").passage.text
    assert find_answer("are you hiring") is None
    assert caplog.text.count("set COUNTERHAND_RERANKER") == 1


def test_headings_that_an_earlier_version_indexed_as_text_are_indexed_again(db):
    article = Article.objects.create(slug="e", title="Extras", body="## Engraving\n\nIt is free.")
    IndexedParagraph.replace({article.pk: [("Extras", "## Engraving"), ("Extras", "It is free.")]})
    call_command("migrate", verbosity=0)
    assert find_answer("is engraving free?").passage.text == "Engraving\nIt is free."
