"""End-to-end tests of the pages in a browser."""

import csv
import itertools
import re
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

import httpx
import pytest
import rdflib
from playwright.sync_api import expect

from senticgraph.vocab import CONCEPT, NIF

MARKUP = '<img class="planted" src="/planted" onerror="alert(1)">'
INJECTION_TEXT = f"The battery is terrible. {MARKUP} <script>alert(2)</script> </textarea> {{{{quote}}}}"
REVIEWS = [
    ("2025-01-05", "Phone", "Ann", "The battery is terrible."),
    ("2025-01-09", MARKUP, MARKUP, INJECTION_TEXT),
    ("2025-02-11", "Phone", "Bo", "The charger is awful."),
    ("2025-02-12", "Speaker", "Cy", "The sound is excellent."),
    ("2025-03-20", "Speaker", "Di", "=1+1 The sound is wonderful."),
]


def upload_csv(page, path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("date", "product", "author", "review"), *rows])
    page.get_by_label("Choose a file").set_input_files(path)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("heading", name="Confirm the columns")).to_be_visible()


def click_control(page, name, role="button"):
    click_and_wait(page.get_by_role(role, name=name, exact=True).first)


def click_and_wait(control):
    """Click `control` and wait for the load event; before its scripts run, a page would ignore the next click."""
    control.click()
    control.page.wait_for_load_state()


def download_text(page, control):
    with page.expect_download() as download_info:
        control.click()
    path = Path(download_info.value.path())
    # Firefox saves the file in the same directory, under the suggested name.
    saved = path if path.exists() else path.with_name(download_info.value.suggested_filename)
    return saved.read_text(encoding="utf-8-sig")


def run_query(page, sparql):
    page.locator("#editor .CodeMirror").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(sparql)
    page.keyboard.press("Control+Enter")


def get_drawn_nodes(page):
    """Return the IRI, caption and position of each node on the canvas of `page`."""
    expect(page.locator("#browser")).to_have_attribute("aria-busy", "false")
    return page.evaluate(
        "() => document.getElementById('canvas')._cyreg.cy.$('.item')"
        ".map((node) => ({ iri: node.id(), text: node.data('text'), ...node.renderedPosition() }))"
    )


def test_full_workflow_escapes_markup_in_reviews(empty_site, open_site, tmp_path):
    page = open_site(empty_site)

    def assert_markup_is_escaped(selector):
        expect(page.locator(selector)).to_contain_text(MARKUP)
        expect(page.locator(".planted")).to_have_count(0)

    expect(page.get_by_role("heading", name="No documents yet")).to_be_visible()
    click_control(page, "Add a file", "link")
    upload_csv(page, tmp_path / "reviews.csv", REVIEWS)
    expect(page.locator("[name=text]:checked")).to_have_value("review")
    assert_markup_is_escaped(".sample")
    click_control(page, "Add to the store")
    expect(page.get_by_role("status")).to_have_text("reviews: 5 documents stored")

    click_control(page, "Open the overview", "link")
    assert_markup_is_escaped("#compare")
    expect(page.locator("#praised")).to_contain_text("sound")
    page.locator("#summary .tiles a").first.click()
    assert_markup_is_escaped(".quotes")
    page.locator(".quote", has_text="alert(2)").click()
    expect(page.get_by_label("Text to explain")).to_have_value(INJECTION_TEXT)
    assert_markup_is_escaped(".ask .meta")

    page.goto("/")
    page.locator("#criticised tr", has_text="battery").locator(".lead a").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("2 negative opinions on battery")
    click_and_wait(page.locator("li", has_text="Ann").locator(".quote"))
    expect(page.locator(".marked .topic").last).to_contain_text("battery")
    expect(page.locator(".sum")).to_contain_text("negative")

    click_control(page, "Correct terrible")
    dialog = page.locator("dialog[open]")
    dialog.get_by_role("spinbutton").fill("1")
    dialog.get_by_role("button", name="Preview what flips").click()
    expect(dialog.locator(".flips")).to_contain_text("2 documents would be scored again")
    expect(dialog.locator(".flips li").first).to_contain_text(re.compile(r"−0\.\d\d → \+0\.\d\d"))
    click_and_wait(dialog.get_by_role("button", name="Apply"))
    expect(page.locator(".sum")).to_contain_text("positive")
    expect(page.locator(".source", has_text="terrible")).to_contain_text("your correction")
    click_control(page, "Undo")
    expect(page.get_by_role("status")).to_contain_text("Undone: set 'terrible' to 1")
    expect(page.locator(".sum")).to_contain_text("negative")

    page.locator("a.word", has_text="terrible").click()
    expect(page.locator("#details h2")).to_contain_text("terrible")
    opinion = next(node for node in get_drawn_nodes(page) if node["text"].startswith("▼ battery"))
    page.locator("#canvas").click(position={"x": opinion["x"], "y": opinion["y"]})
    expect(page.locator("#details .kind")).to_have_text("opinion")
    page.get_by_label("Find").fill("<img")
    assert_markup_is_escaped("#find")
    page.get_by_role("option").filter(has_text="holder").click()
    assert_markup_is_escaped("#details h2")
    click_control(page, "Its page", "link")
    assert_markup_is_escaped("h1")

    click_control(page, "Query", "link")
    expect(page.locator("#results")).to_contain_text("battery")
    run_query(page, "SELECT ?document ?quote { ?document nif:isString ?quote } ORDER BY ?quote")
    expect(page.locator("#results")).to_contain_text(INJECTION_TEXT)
    assert_markup_is_escaped("#results")
    assert "'=1+1 The sound" in download_text(page, page.get_by_role("button", name="Download CSV"))
    page.reload()
    page.locator("#results tr", has_text="alert(2)").get_by_role("link").click()
    assert_markup_is_escaped("#facts")

    click_control(page, "Data", "link")
    exported = rdflib.Graph().parse(data=download_text(page, page.get_by_role("button", name="Export")))
    texts = exported.objects(None, rdflib.URIRef(NIF.isString))
    assert set(map(str, texts)) == {review[-1] for review in REVIEWS}

    page.get_by_label("What").select_option("everything")
    expect(page.get_by_label("Include authors")).to_be_checked()

    click_control(page, "Corrections", "link")
    page.locator("#merge").get_by_label("Topic").fill("charger")
    expect(page.locator("#merge").get_by_role("option").first).to_be_visible()
    page.locator("#merge").get_by_label("Topic").press("Escape")
    page.get_by_label("Merge into").fill("batt")
    click_control(page, "battery", "option")
    page.locator("#merge").get_by_role("button", name="Apply").click()
    page.locator("#in-force").get_by_role("link", name="battery").click()
    expect(page.locator("#summary .negative b")).to_have_text("3")


def test_correction_and_fix_are_applied_from_quote(empty_site, open_site, graph):
    filler = "It came on Monday. " * 12
    graph.ingest_texts(
        [f"{filler}The pricing is great, but the soup had no taste.", "The soup was hot."], source="s"
    )
    page = open_site(empty_site)
    page.goto("/quotes?topic=soup&label=negative")
    quote_score = page.locator(".quotes .score").first.inner_text()
    click_and_wait(page.locator(".quote").first)
    circuit, dialog = page.locator("#s12"), page.locator("dialog[open]")
    expect(circuit.locator(".sum .score")).to_have_text(f"negative {quote_score}")

    circuit.get_by_role("button", name=re.compile("Correct .*taste")).first.click()
    expect(dialog.get_by_role("heading")).to_contain_text("taste")
    dialog.get_by_role("spinbutton").fill("-0.9")
    dialog.get_by_label("Applies to").select_option("soup")
    dialog.get_by_label("Note").fill("Bland")
    dialog.get_by_role("button", name="Preview what flips").click()
    expect(dialog.locator(".flips")).to_contain_text("would be scored again")
    before = dialog.locator(".flips").inner_text()
    dialog.get_by_role("spinbutton").fill("0.9")
    expect(dialog.locator(".flips")).to_contain_text("would be scored again")
    assert dialog.locator(".flips").inner_text() != before
    scroll_position = page.evaluate("() => scrollY")
    click_and_wait(dialog.get_by_role("button", name="Apply"))
    expect(page.get_by_role("status")).to_be_in_viewport()
    assert scroll_position > 500 and page.evaluate("() => scrollY") == pytest.approx(scroll_position, abs=150)
    circuit.locator(".source", has_text="your correction").get_by_role("button").click()
    expect(dialog.get_by_label("Applies to")).to_have_value("soup")
    expect(dialog.get_by_label("Note")).to_have_value("Bland")
    click_control(page, "Close")

    circuit.locator("li[aria-current]").get_by_role("button", name="Fix…").click()
    dialog.get_by_label("Label").select_option("neutral")
    dialog.get_by_label("Topic").fill("broth")
    click_and_wait(dialog.get_by_role("button", name="Apply"))
    expect(circuit.locator("li[aria-current] > span").first).to_contain_text(
        re.compile("broth.*fixed by you", re.DOTALL)
    )

    click_control(page, "Corrections", "link")
    expect(page.locator("#in-force")).to_contain_text("label neutral, topic broth")
    click_control(page, "Edit", "link")
    expect(page.locator("#set").get_by_label("Note")).to_have_value("Bland")
    expect(page.get_by_label("For the topic")).to_have_value("soup")
    page.locator("#rename").get_by_label("Topic").fill("broth")
    page.get_by_label("New name").fill("stock")
    click_control(page, "Rename")
    expect(page.locator("#in-force")).to_contain_text("broth counts as stock")
    click_control(page, "Undo…")
    dialog.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("Undone: rename")


@pytest.mark.parametrize("width", [360, 1280])
def test_long_gate_chain_labels_are_visible_without_overlap(open_site, sample_site, width):
    page = open_site(sample_site, viewport={"width": width, "height": 700})
    text = "The food was tasty but the service was NOT really very friendly!!"
    page.goto(f"/explain?{urlencode({'text': text})}")
    labels = page.locator(".run :is(.effect, .term)").evaluate_all(
        "(labels) => labels.map((label) => label.getBoundingClientRect().toJSON())"
    )
    assert len(labels) > 6 and all(box["left"] >= 0 and box["right"] <= width for box in labels)
    for first_box, second_box in itertools.combinations(labels, 2):
        overlaps = [
            first_box["right"] - second_box["left"],
            second_box["right"] - first_box["left"],
            first_box["bottom"] - second_box["top"],
            second_box["bottom"] - first_box["top"],
        ]
        assert min(overlaps) <= 1


def test_upload_can_be_cancelled_and_source_removed(empty_site, open_site, graph, tmp_path):
    page = open_site(empty_site)
    page.goto("/data")
    upload_csv(page, tmp_path / "few.csv", [("", "", "", "It works very well.")])
    # The writer lock blocks the ingest until Cancel has been clicked.
    with graph.store.open_writer():
        click_control(page, "Add to the store")
        expect(page.get_by_role("status")).to_contain_text("Waiting")
        with page.expect_navigation():
            click_control(page, "Cancel")
    expect(page.get_by_role("status")).to_have_text("Nothing was stored.")
    assert graph.sources() == []

    page.goto("/data")
    upload_csv(page, tmp_path / "many.csv", [("", "", "", f"Part {n} works very well.") for n in range(9000)])
    click_control(page, "Add to the store")
    expect(page.get_by_role("status")).to_contain_text(re.compile("Reading: [1-9]"))
    click_control(page, "Cancel")
    expect(page.get_by_role("heading", name="Cancelled")).to_be_visible()
    count = graph.reports().summary().rows[0]["count"]
    expect(page.get_by_role("status")).to_contain_text(f"{count:,} of 9,000 documents were read")
    assert 0 < count < 9000

    click_control(page, "Back to Data", "link")
    expect(page.locator("#sources")).to_contain_text("Partial")
    click_control(page, "Remove…")
    click_control(page, "Keep")
    assert graph.sources() == ["many"]
    click_control(page, "Remove…")
    page.get_by_role("button", name="Remove", exact=True).dblclick()
    expect(page.locator("#sources")).to_contain_text("None yet")


def test_graph_view_supports_keyboard_paging_history_and_paths(open_site, sample_site, sample_graph):
    page = open_site(sample_site)
    page.goto("/browse")
    page.get_by_label("Find").focus()
    page.keyboard.type("batter")
    expect(page.get_by_role("option").first).to_contain_text("batter")
    page.keyboard.type("y")
    expect(page.get_by_role("option").first).to_have_text("batterytopic")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#details .kind")).to_have_text("topic")
    first_page_iris = {node["iri"] for node in get_drawn_nodes(page)}

    page.get_by_role("button", name="Next links").press("Enter")
    expect(page.get_by_role("button", name="Previous links")).to_be_visible()
    expect(page.locator("#details h2")).to_be_focused()
    assert {node["iri"] for node in get_drawn_nodes(page)} - first_page_iris
    page.go_back()
    expect(page.get_by_role("button", name="Previous links")).to_be_hidden()
    assert {node["iri"] for node in get_drawn_nodes(page)} == first_page_iris

    neighbour_iri = CONCEPT[sample_graph.concept("agony")["neighbours"][0]]
    page.get_by_label("Find").fill("agony")
    page.get_by_label("and its path to").fill(neighbour_iri)
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("to="))
    page.reload()
    assert {CONCEPT.agony, neighbour_iri} == {node["iri"] for node in get_drawn_nodes(page)}


def test_path_view_is_vertical_and_matches_its_table(open_site, sample_site, sample_graph):
    page = open_site(sample_site, viewport={"width": 360, "height": 700}, allow_client_errors=True)
    page.goto("/browse?from=delicious&to=rude")
    steps = sample_graph.path("delicious", "rude")
    nodes = get_drawn_nodes(page)
    assert [node["iri"] for node in nodes] == [steps[0]["from"], *(step["to"] for step in steps)]
    assert len({node["x"] for node in nodes}) == 1 and nodes == sorted(nodes, key=lambda node: node["y"])
    assert page.evaluate("() => document.getElementById('canvas')._cyreg.cy.edges().length") == len(steps)
    expect(page.locator(".steps li")).to_have_count(len(steps))
    table = csv.DictReader(
        page.request.get(page.get_by_role("link", name="CSV").get_attribute("href")).text().splitlines()
    )
    assert [row["to"] for row in table] == [step["to"] for step in steps]

    page.get_by_label("Find").fill("delicious")
    page.get_by_label("and its path to").fill("urn:nothing")
    click_control(page, "Show")
    expect(page.get_by_role("alert")).to_contain_text("urn:nothing")
    page.locator("#canvas").click(position={"x": nodes[0]["x"], "y": nodes[0]["y"]})
    expect(page.locator("#details .kind")).to_have_text("concept")
    page.go_back()
    # The node panel has a link with the same name, and remains until the path is fetched again.
    expect(page.locator("#details .steps li")).to_have_count(len(steps))
    click_control(page, "Show the SPARQL", "link")
    expect(page.locator("#results tbody tr")).to_have_count(len(steps))


def test_typed_name_opens_exact_case_match(open_site, sample_site):
    page = open_site(sample_site, allow_client_errors=True)
    page.goto("/browse?open=urn:nothing")
    expect(page.get_by_role("alert")).to_contain_text("says nothing")
    expect(page.locator("#browser")).to_be_hidden()
    for name, kind in {"INGEST": "primitive", "Paris": "entity", "ingest": "concept"}.items():
        page.get_by_label("Find").fill(name)
        expect(page.get_by_role("option").first).to_contain_text(name)
        suggestions = page.get_by_role("option").all_text_contents()
        assert len(suggestions) == len(set(suggestions))
        click_control(page, "Show")
        expect(page.locator("#details .kind")).to_have_text(kind)


def test_query_results_are_usable_on_mobile_viewport(open_site, sample_site):
    page = open_site(sample_site, viewport={"width": 360, "height": 700})
    page.goto("/query")
    expect(page.locator(".yasr_btn", has_text="Table").locator("span").last).to_be_visible()
    run_query(
        page,
        "SELECT ?a ?b ?t { ?t a sg:Topic ; rdfs:label 'battery life' BIND(22903.571428 AS ?a) BIND(1/3e3 AS ?b) }",
    )
    expect(page.locator("#results td.number")).to_have_text(["22903.5714", "0.0003333"])
    run_query(page, f"CONSTRUCT WHERE {{ {page.locator('#results td a').text_content()} rdfs:label ?name }}")
    saved = rdflib.Graph().parse(data=download_text(page, page.get_by_role("button", name="Download Turtle")))
    assert list(map(str, saved.objects())) == ["battery life"]


@pytest.mark.parametrize("length", [10, 9000])
def test_unexecuted_query_is_restored_after_loading_example(open_site, sample_site, length):
    page = open_site(sample_site)
    page.goto("/query")
    example, draft = (
        page.locator("#editor .CodeMirror").evaluate("(e) => e.CodeMirror.getValue()"),
        "ASK {} #" + "x" * length,
    )
    for text, url in ((draft, "query=ASK"), (example, "/query$"), (draft, "query=ASK")):
        page.locator("#editor .CodeMirror").evaluate("(e, text) => e.CodeMirror.setValue(text)", text)
        expect(page).to_have_url(re.compile(url))
    page.get_by_label("Example").select_option("negated_words")
    click_control(page, "Load")
    expect(page.locator("#editor")).to_contain_text("sg:Negation")
    page.go_back()
    expect(page.locator("#editor")).to_contain_text("ASK {} #xxx")


def test_every_link_on_every_page_type_resolves(open_site, sample_site, sample_graph):
    """Follow all links of one page per type: a path, its parameter names and, for a node, the node's kind."""
    page = open_site(sample_site)

    def classify_page(url):
        parts = urlsplit(url)
        query = parse_qs(parts.query)
        nodes = sample_graph.nodes([*query.get("iri", ()), *query.get("open", ())]).values()
        names = (
            frozenset(query)
            if parts.path not in ("/", "/quotes", "/query")
            else frozenset(query) & {"topic", "kind"}
        )
        return parts.path, names, frozenset(node.kind for node in nodes)

    pending_urls, visited_urls, page_types = (
        [sample_site, f"{sample_site}browse?from=pain&to=music"],
        set(),
        set(),
    )
    with httpx.Client(trust_env=False, timeout=60, follow_redirects=True) as client:
        while pending_urls:
            if (url := pending_urls.pop()) in visited_urls:
                continue
            visited_urls.add(url)
            response = client.get(url, headers={"Accept": "text/html,*/*;q=0.8"})
            assert response.is_success, url
            if (
                response.headers["Content-Type"].startswith("text/html")
                and classify_page(url) not in page_types
            ):
                page_types.add(classify_page(url))
                page.goto(url)
                expect(page.locator("[aria-busy=true]")).to_have_count(0)
                expect(page.locator(".problem:visible")).to_have_count(0)
                links = page.locator("a[href]").evaluate_all(
                    "(anchors) => anchors.map((a) => new URL(a.getAttribute('href'), location).href)"
                )
                pending_urls += [link.partition("#")[0] for link in links if link.startswith(sample_site)]
    assert {"/", "/quotes", "/explain", "/browse", "/node", "/query", "/corrections", "/data"} <= {
        kind[0] for kind in page_types
    }
    assert {"concept", "topic", "opinion", "document", "property"} <= {
        name for kind in page_types for name in kind[2]
    }


def test_filters_produce_shareable_url(open_site, sample_site):
    page = open_site(sample_site)
    count = page.locator("#compare tr", has_text="Chime Speaker").locator("td").nth(1).inner_text()
    page.get_by_label("Subject").select_option("Chime Speaker")
    click_control(page, "Filter")
    expect(page).to_have_url(f"{sample_site}?subject=Chime+Speaker")
    expect(page.locator("#summary b").first).to_have_text(count.strip())
    top_topic = page.locator("#praised tbody th").first.inner_text()
    assert top_topic in download_text(page, page.locator("#praised").get_by_role("link", name="CSV"))
    page.locator("#praised").get_by_role("link", name="Show the SPARQL").click()
    expect(page.locator("#results tbody tr").first).to_contain_text(top_topic)


def test_editor_shows_errors_and_every_result_type(open_site, sample_site):
    page = open_site(sample_site, allow_client_errors=True)
    page.goto("/query")
    expect(page.locator("#results table")).to_be_visible()
    run_query(page, "SELECT * WHERE { ?a ?b }")
    expect(page.locator("#results").get_by_role("alert")).to_contain_text(re.compile(r"\b1\b"))
    run_query(page, "ASK { ?document a sg:Document }")
    expect(page.locator("#results")).to_contain_text("True")
    run_query(page, "CONSTRUCT WHERE { concept:pain rdfs:label ?label }")
    expect(page.locator("#results").get_by_role("link", name="concept:pain")).to_be_visible()
    # The default editor would query an external site to complete a property.
    run_query(page, "SELECT * WHERE { ?a rdfs:lab")
    page.keyboard.press("Control+Space")
    expect(page.locator("#results").get_by_role("alert")).to_be_visible()


def test_every_page_fits_mobile_viewport_in_dark_mode(open_site, sample_site):
    page = open_site(sample_site, viewport={"width": 360, "height": 700}, color_scheme="dark")
    text = "The car is very old but it is rather not expensive. " + "w" * 80
    for path in (
        *("/", "/?topic=battery", "/quotes", "/browse", "/query", "/corrections", "/data"),
        f"/explain?{urlencode({'text': text})}",
        f"/browse?{urlencode({'open': CONCEPT.pain})}",
        f"/node?{urlencode({'iri': CONCEPT.pain})}",
    ):
        assert page.goto(path).ok
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360, path
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 25)")
