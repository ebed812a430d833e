"""An upload's preview names what it would overwrite."""

import json
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from orders.models import Product
from support.models import Article
from tests.config.uploads import ADD, signed_in
from tests.orders.exports import LEGACY, PRODUCTS

WRAPPING = "# Gift wrapping\n\nIt costs 3 dollars."


@pytest.fixture
def staff(shop, work):
    class Uploader:
        browser = signed_in("supervisor")

        def preview(self, name, text):
            self.page = self.browser.post(
                ADD, {"file": SimpleUploadedFile(name, text.encode())}
            ).url
            work()
            return self.browser.get(self.page).text

        def accept(self):
            self.browser.post(self.page, {"step": "import"})
            work()
            return self.browser.get(self.page).text

    return Uploader()


def write_article():
    Article.objects.create(slug="gift-wrapping", title="How we wrap", body="It is free.")


def test_the_preview_names_the_article_that_it_replaces(staff):
    write_article()
    assert "Replaces help articles: “How we wrap”" in staff.preview("gift-wrapping.md", WRAPPING)
    assert "Imported" in staff.accept()
    assert "Replaces" not in staff.preview("gift-wrapping.md", WRAPPING)


def test_an_article_written_after_the_preview_is_not_replaced_unseen(staff):
    assert "Replaces" not in staff.preview("gift-wrapping.md", WRAPPING)
    write_article()
    assert "“How we wrap”" in staff.accept()
    assert Article.objects.get(slug="gift-wrapping").body == "It is free."
    staff.accept()
    assert Article.objects.get(slug="gift-wrapping").title == "Gift wrapping"


def test_a_store_files_preview_names_products_prices_coupons_and_settings(staff):
    file = {
        "products": [
            {"id": "wool-throw", "title": "Rug", "variants": [{"sku": "THROW", "price": 1}]}
        ],
        "coupons": [{"code": "WELCOME10", "percent": 20}, {"code": "NEW", "percent": 5}],
        "checkout": {"shipping": "5.00"},
    }
    shown = staff.preview("store.json", json.dumps(file))
    for name in ("Wool Throw", "THROW", "WELCOME10", "free shipping from"):
        assert f": “{name}”</p>" in shown


def test_a_product_exports_preview_names_the_products_that_it_has_news_of(staff):
    staff.preview("products.csv", LEGACY + PRODUCTS)
    staff.accept()
    Product.objects.filter(pk="scarf").update(title="Our best scarf")
    shown = staff.preview("products.csv", LEGACY + PRODUCTS.replace("shopify,4", "shopify,8"))
    assert "Replaces products: “Our best scarf”</p>" in shown


def test_the_command_names_it_too(shop, tmp_path):
    write_article()
    (path := tmp_path / "gift-wrapping.md").write_text(WRAPPING)
    call_command("import_data", path, "--dry-run", stdout=(said := StringIO()))
    assert "replaces help articles: “How we wrap”" in said.getvalue()
