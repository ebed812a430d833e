import gettext
import re
import shutil
from pathlib import Path

import pytest
from babel.messages.pofile import read_po
from django.core.management import call_command
from django.utils import translation

from support.workflows import WORKFLOWS

ROOT = Path(__file__).parents[2]
CATALOGUES = sorted(ROOT.glob("config/locale/*/LC_MESSAGES/django.po"))
PLACEHOLDER = re.compile(r"%\(\w+\)[.\d]*[sdf]|%[sd%]|\{\w+\}|</?\w+>")

each_catalogue = pytest.mark.parametrize("path", CATALOGUES, ids=lambda path: path.parts[-3])


def entries(path):
    """Each translation by its English, with the keys that a compiled file has."""
    with path.open("rb") as file:
        for message in filter(lambda message: message.id, read_po(file)):
            context = f"{message.context}\x04" if message.context else ""
            if message.pluralizable:
                for form, text in enumerate(message.string):
                    yield (context + message.id[0], form), message.id[1], text
            else:
                yield context + message.id, message.id, message.string


@each_catalogue
def test_the_compiled_catalogue_matches_its_source(path):
    with path.with_suffix(".mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)._catalog
    del compiled[""]
    assert compiled == {key: text for key, _english, text in entries(path) if text}


@each_catalogue
def test_a_translation_keeps_its_placeholders(path):
    assert [
        (english, text)
        for _key, english, text in entries(path)
        if text and sorted(PLACEHOLDER.findall(english)) != sorted(PLACEHOLDER.findall(text))
    ] == []


def test_no_two_workflows_share_a_chinese_button():
    with translation.override("zh-hans"):
        labels = {str(workflow.label) for workflow in WORKFLOWS.values()}
    assert "取消订单" in labels
    assert len(labels) == len({workflow.label for workflow in WORKFLOWS.values()})


@pytest.mark.skipif(not shutil.which("xgettext"), reason="needs GNU gettext on the PATH")
def test_every_marked_string_is_translated(tmp_path, monkeypatch, settings):
    """If this fails, run `make messages` and fill in the entries that it leaves empty."""
    for folder in ["audit", "config", "escalations", "orders", "support", "templates"]:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    settings.LOCALE_PATHS = [tmp_path / "config/locale"]
    call_command("makemessages", all=True, no_obsolete=True, verbosity=0)
    found = [entry for path in CATALOGUES for entry in entries(tmp_path / path.relative_to(ROOT))]
    assert found
    assert [english for _key, english, text in found if not text] == []
