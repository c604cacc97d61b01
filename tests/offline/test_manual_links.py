"""Every link in the manual leads somewhere, and so does every mention of a page in the sources."""
import re

from harness import SOURCE

README = SOURCE / "README.md"
PAGES = sorted((SOURCE / "docs").glob("*.md"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them from headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)}


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_and_anchors_resolve():
    found = [(page, link) for page in (README, SOURCE / "CHANGELOG.md", *PAGES)
             for link in links(page)]
    assert len(found) > 50
    assert [(page.name, link) for page, link in found if not resolves(page, link)] == []


def test_the_readme_leads_to_every_page():
    assert {f"docs/{page.name}" for page in PAGES} <= set(links(README))


def test_the_examples_that_the_manual_names_exist():
    named = {path for page in (README, *PAGES)
             for path in re.findall(r"\bexamples/[\w./]*\w", page.read_text())}
    assert named and [path for path in named if not (SOURCE / path).exists()] == []


def test_the_pages_that_sources_name_exist():
    # Builds lie in folders of the source tree, and may hold copies of older sources.
    folders = [folder for folder in SOURCE.iterdir() if folder.is_dir()
               and not folder.name.startswith(".") and not (folder / "config.status").exists()]
    kinds = {".c", ".h", ".am", ".js", ".py", ".scm", ".lisp", ".nix"}
    named = {(path, link) for folder in folders for path in folder.rglob("*")
             if path.suffix in kinds
             for link in re.findall(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?",
                                    path.read_text(errors="replace"))}
    assert len(named) > 10
    assert [(path, link) for path, link in named if not resolves(README, link)] == []
