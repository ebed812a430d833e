import re
from io import StringIO

from django.core.management import call_command

from tests.paths import ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_tool_reference_matches_the_declarations():
    call_command("tool_reference", stdout=(written := StringIO()))
    assert (ROOT / "docs/tools.md").read_text() == written.getvalue()


def test_every_link_between_pages_leads_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\(([^:)#]+)[)#]", page.read_text())
    ]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_every_setting_is_documented():
    files = [ROOT / "config/settings.py", *ROOT.glob("orders/stores/*/settings.py")]
    source = "".join(file.read_text() for file in files)
    settings = set(re.findall(r'env\.\w+\("([A-Z_]+)"', source))
    documented = (ROOT / "docs/configuration.md").read_text()
    assert [
        name for name in settings - {"COUNTERHAND_PROFILE"} if f"`{name}`" not in documented
    ] == []
