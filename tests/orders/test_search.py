from decimal import Decimal
from unittest.mock import Mock

import pytest
from django.db import connection, transaction

from demo.shop import demo_store
from orders.imports.store_file import StoreFile
from orders.models import Product
from orders.search import chinese, corpus, fulltext, vectors
from orders.search.encoder import Encoder
from orders.search.fulltext import count_entries, install_indexes
from orders.search.models import IndexedProduct
from orders.search.tasks import store_vectors
from orders.stores.builtin.search import rank_products
from support.agent.embedded.loading import embedded_reader
from support.uploads.files import load_store

KEYBOARDS = ["hush-keyboard", "clack-keyboard", "ledger-keyboard"]


@pytest.fixture
def demo(db):
    load_store(demo_store())


def find(query, max_price=None):
    return rank_products(query, max_price and Decimal(max_price), 6)


def stock(*titles, price="10.00"):
    """A product's id is its title's first word."""
    products = [
        {"id": id, "title": title, "variants": [{"sku": id, "price": price}]}
        for title in titles
        for id in [title.split()[0].lower()]
    ]
    load_store(StoreFile(products=products))


@pytest.mark.parametrize(
    "query",
    [
        "a mechanical keyboard under $100, not too loud, mostly for coding",
        "想买个一百刀以内的机械键盘，别太吵",
        "mechanical keyboard that isn't noisy",
        "有没有安静一点的机械键盘",
    ],
)
def test_the_quiet_keyboard_comes_first_within_the_budget(demo, query):
    found = find(query, 100)
    assert found[0] == "hush-keyboard"
    assert set(found) <= set(KEYBOARDS)


def test_a_loud_keyboard_is_found_when_it_is_wanted(demo):
    assert find("a loud mechanical keyboard")[0] == "clack-keyboard"


@pytest.mark.parametrize(
    ("query", "product"),
    [
        ("blanket", "wool-throw"),
        ("record player", "turntable"),
        ("rucksack", "daypack"),
        ("wirless hedphones", "headphones"),
        ("umbrela", "umbrella"),
        ("ＭÜＧＳ", "stoneware-mug"),
        ("add the hush to my cart", "hush-keyboard"),
        ("my sister is moving house next month and I thought she might enjoy a kettle", "kettle"),
        ("有没有防水的音箱", "speaker"),
    ],
)
def test_a_product_is_found_by_other_words_than_its_own(demo, query, product):
    assert find(query)[0] == product


def test_a_product_is_found_by_meaning_alone(demo):
    assert count_entries(IndexedProduct, ["flashlight"]) == {}
    assert find("flashlight") == ["lantern"]


def test_one_word_brings_only_that_kind_of_thing(demo):
    assert find("mug") == ["stoneware-mug"]


@pytest.mark.parametrize(
    "query",
    ["do you sell bicycles", "toaster", "electric guitar", "cat food", "有没有挖掘机", "", "?!"],
)
def test_nothing_is_found_when_the_shop_sells_nothing_like_it(demo, query):
    assert find(query) == []


@pytest.mark.parametrize(
    "query",
    ['"mug', "mug* NOT mug", "mug') ; --", "title_terms:mug", "!mug & (", "mug\x00\ud800 %s {t}"],
)
def test_query_syntax_is_only_text(shop, query):
    assert find(query) == ["stoneware-mug"]


def test_a_very_long_query_is_still_answered(shop):
    assert find("mug " + " ".join(f"w{n}" for n in range(900))) == ["stoneware-mug"]


def test_a_chinese_title_is_found_by_words_that_the_glossary_lacks(shop):
    stock("puer 云南普洱饼", "brush 狼毫毛刷")
    assert chinese.translate("普洱") == ""
    assert find("有没有普洱") == ["puer"]


def test_the_glossary_has_each_word_once_and_none_too_long_to_match():
    lines = chinese.GLOSSARY.read_text("utf-8").splitlines()
    words = [w for line in lines if line[:1] != "#" for w in line.partition("=")[2].split()]
    assert len(words) == len(set(words))
    assert [word for word in words if chinese.split(word) != [word]] == []


def test_the_index_follows_an_import_an_edit_and_a_deletion(db):
    stock("Alpine Sledge")
    assert find("sledge") == ["alpine"]
    stock("Alpine Guitar")
    assert (find("sledge"), find("guitar")) == ([], ["alpine"])
    product = Product.objects.get()
    product.title = "Alpine Teapot"
    product.save()
    assert (find("guitar"), find("teapot")) == ([], ["alpine"])
    product.delete()
    assert count_entries(IndexedProduct, ["alpin", "teapot"]) == {}


def test_a_rolled_back_import_leaves_nothing_to_find(shop):
    with transaction.atomic():
        stock("Alpine Sledge")
        assert find("sledge") == ["alpine"]
        transaction.set_rollback(True)
    assert find("sledge") == []


def test_installing_the_index_again_keeps_it(shop):
    install_indexes()
    stock("Travel Mug")
    assert count_entries(IndexedProduct, ["mug"]) == {"mug": 2}


def test_an_import_embeds_nothing(db, monkeypatch):
    monkeypatch.delattr(Encoder, "encode")
    stock("Alpine Sledge")
    assert IndexedProduct.objects.filter(vectors.unembedded()).count() == 1


def test_stored_vectors_outlast_an_import_that_leaves_the_text_alone(db):
    stock("Alpine Sledge", "Spanish Guitar")
    store_vectors()
    stock("Alpine Sledge", "Spanish Lute", price="12.00")
    waiting = IndexedProduct.objects.filter(vectors.unembedded())
    assert [entry.title for entry in waiting] == ["Spanish Lute"]


def test_vectors_from_another_encoder_are_not_used_and_are_replaced(shop):
    IndexedProduct.objects.update(encoder="another", vector=b"wrong")
    assert find("mug") == ["stoneware-mug"]
    store_vectors()
    assert not IndexedProduct.objects.filter(encoder="another").exists()
    assert find("mug") == ["stoneware-mug"]


def test_the_job_embeds_outside_any_transaction(committed_shop, monkeypatch):
    locked = []
    monkeypatch.setattr(
        vectors, "vector_of", lambda entry: locked.append(connection.in_atomic_block) or b"v"
    )
    store_vectors()
    assert set(locked) == {False}


def test_a_large_catalogue_embeds_only_the_best_matches_within_the_budget(db, monkeypatch):
    monkeypatch.setattr(corpus, "SMALL", 10)
    stock(*(f"dear{n} Mug" for n in range(120)), price="30.00")
    stock("cheap Chipped Old Enamel Mug", price="3.00")
    vectors._embed_entry.cache_clear()
    assert len(find("mug")) == 6
    assert vectors._embed_entry.cache_info().misses == corpus.CANDIDATES
    assert find("mug", 5) == ["cheap"]
    assert find("enamel mug")[0] == "cheap"


def test_with_too_many_matches_to_rank_the_best_are_still_found(db, monkeypatch):
    for module, name in [(corpus, "SMALL"), (corpus, "CANDIDATES"), (fulltext, "RANKED")]:
        monkeypatch.setattr(module, name, 5)
    stock(*(f"a{n} {kind}" for n, kind in enumerate(["Steel Kettle", "Travel Mug"] * 20)))
    stock("both Steel Travel Mug", "cheap Old Chipped Kettle", price="3.00")
    assert find("steel travel mug")[0] == "both"
    assert find("a kettle for my sister", 5) == ["cheap"]
    assert find("mug') | !& \"", 5) == ["both"]


@pytest.mark.parametrize("small", [0, 1000])
def test_a_table_knows_which_words_its_titles_hold(shop, monkeypatch, small):
    monkeypatch.setattr(corpus, "SMALL", small)
    holds = corpus.Table(IndexedProduct.objects.all()).any_title_holds
    assert [holds(terms) for terms in (["zither", "mug"], ["blue"], [])] == [True, False, False]


def test_a_common_word_is_counted_once_and_a_rare_one_afresh(db, monkeypatch):
    for module, name in [(corpus, "SMALL"), (fulltext, "RANKED")]:
        monkeypatch.setattr(module, name, 5)
    monkeypatch.setattr(corpus, "REMEMBERED", 10**12)
    stock(*(f"a{n} Steel Kettle" for n in range(8)))
    assert "new" not in find("zither kettle")
    stock("new Zither Kettle")
    counted = Mock(wraps=fulltext.count_entries)
    monkeypatch.setattr(fulltext, "count_entries", counted)
    assert find("zither kettle")[0] == "new"
    assert counted.call_args.args[1] == ["zither"]


def test_a_small_catalogue_is_searched_afresh_when_its_ids_come_round_again(db):
    for title, query in [("Alpine Sledge", "sledge"), ("Alpine Guitar", "guitar")]:
        with transaction.atomic():
            stock(title)
            assert find(query) == ["alpine"]
            transaction.set_rollback(True)


def test_the_reader_and_the_search_share_one_encoder():
    assert embedded_reader().encoder is vectors.encoder()
