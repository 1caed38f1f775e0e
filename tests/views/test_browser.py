"""Each widget, driven with mouse and keyboard in JupyterLab.

Set BCVJAX_SCREENSHOTS to a folder to keep a picture of each.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.slow
pytest.importorskip("jupyterlab")
nbformat = pytest.importorskip("nbformat")
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

PATIENCE_MS = 240_000
WIDGETS = ["Explorer", "FoldSteps", "TheoryConditions", "Penalty", "Experiments", "SignalAndNoise"]
NO_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@pytest.fixture(scope="module")
def notebook_url(tmp_path_factory):
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    cells = [f"import bcvjax as bcv\nbcv.widgets.{name}()" for name in WIDGETS]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, home / "widgets.ipynb")
    for name, values in SETTINGS.items():
        path = home / "config/lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    folders = {f"JUPYTER_{x.upper()}_DIR": str(home / x) for x in ("config", "data", "runtime")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--LabApp.extension_manager=readonly", "--ServerApp.port_retries=200"]
    with (home / "log").open("w") as log:
        environment = os.environ | folders | {"JUPYTER_TOKEN": token}
        server = subprocess.Popen(command, cwd=home, env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while "is running at" not in (text := (home / "log").read_text()):
            assert server.poll() is None and time.monotonic() < deadline, text
            time.sleep(0.2)
        (record,) = (home / "runtime").glob("jpserver-*.json")
        yield f"{json.loads(record.read_text())['url']}lab/tree/widgets.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait(60)


@pytest.fixture(scope="module")
def page(request):
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    url = request.getfixturevalue("notebook_url")
    expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=NO_NETWORK)
        page = browser.new_page(viewport={"width": 1450, "height": 1200})
        page.set_default_timeout(PATIENCE_MS)
        page.goto(url)
        page.get_by_text("| Idle").wait_for()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()
        yield page
        browser.close()


@pytest.fixture
def widget(page, request):
    """The widget that the test is marked with. It must end with no error on show."""
    found = page.locator(f".bcvjax-{request.param}")
    found.scroll_into_view_if_needed()
    yield found
    if folder := os.environ.get("BCVJAX_SCREENSHOTS"):
        found.screenshot(path=Path(folder) / f"{request.param}.png")
    assert found.get_by_role("alert").count() == 0


def driving(name):
    return pytest.mark.parametrize("widget", [name], indirect=True)


@contextmanager
def redrawn(widget):
    """The picture must change to other pixels."""
    pixels = """root => {
        const image = root.querySelector("img"), canvas = document.createElement("canvas");
        if (!image.complete || !image.naturalWidth) return null;
        [canvas.width, canvas.height] = [image.naturalWidth, image.naturalHeight];
        canvas.getContext("2d").drawImage(image, 0, 0);
        return canvas.toDataURL();
    }"""
    page, root = widget.page, widget.element_handle()
    before = page.wait_for_function(pixels, arg=root).json_value()
    yield
    changed = f"([root, before]) => ![null, before].includes(({pixels})(root))"
    page.wait_for_function(changed, arg=[root, before], polling=100)


def labelled(widget, label):
    name = widget.page.get_by_text(label, exact=True)
    return widget.locator(".widget-inline-hbox").filter(has=name)


def drag(widget, label, share):
    """Drag a slider's handle to a share of its track."""
    slider, mouse = labelled(widget, label), widget.page.mouse
    with redrawn(widget):
        slider.locator(".noUi-handle, .ui-slider-handle").hover()
        track = slider.locator(".slider").bounding_box()
        mouse.down()
        mouse.move(track["x"] + share * track["width"], track["y"], steps=3)
        mouse.up()


def upload(widget, name, content):
    with widget.page.expect_file_chooser() as chooser:
        widget.get_by_role("button", name="Upload").click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content.encode()})


@driving("Explorer")
def test_from_an_upload_to_a_download(widget):
    upload(widget, "bad.csv", "guest,event,times\nann,tea,1\nbob,ball,-2\n")
    expect(widget.get_by_role("alert")).to_contain_text("bad.csv")
    pairs = [(i, j) for i in range(24) for j in range(18) if i % 2 == j % 2]
    upload(widget, "good.csv", "guest,event\n" + "".join(f"<b>{i}$x$,_e{j}\n" for i, j in pairs))
    expect(widget).to_contain_text("24 rows × 18 columns")
    widget.get_by_role("button", name="Run").click()
    expect(widget).to_contain_text("Showing K = (2, 2), the choice")
    labelled(widget, "group").locator("select").select_option(index=1)
    expect(widget).to_contain_text("<b>23$x$")
    drag(widget, "K2", 0.3)
    expect(widget).to_contain_text("Showing K = (2, 3)")
    widget.get_by_role("button", name="Export labels").click()
    with widget.page.expect_download() as download:
        widget.get_by_role("link").click()
    labels = pd.read_csv(download.value.path())
    assert labels.groupby("side").label.nunique().to_dict() == {"row": 2, "column": 3}


@driving("FoldSteps")
def test_stepping_through_a_fold(widget):
    for step in ("2 SVD", "3 k-means", "4 block means", "5 loss"):
        with redrawn(widget):
            widget.get_by_role("button", name=step).click()
    drag(widget, "K1", 1)
    expect(widget).to_contain_text("error of (8, 4)")


@driving("TheoryConditions")
def test_moving_the_model_and_simulating(widget):
    drag(widget, "balance", 0)
    expect(widget).to_contain_text("π0 = 0.04")
    with redrawn(widget):
        widget.get_by_role("button", name="Simulate").click()


@driving("Penalty")
def test_moving_the_penalty(widget):
    drag(widget, "C", 0)
    expect(widget).to_contain_text("overfits")
    drag(widget, "C", 1)
    expect(widget).to_contain_text("underfits")


@driving("Experiments")
def test_picking_a_cell_and_running_more(widget):
    with redrawn(widget):
        labelled(widget, "setting").locator("select").select_option("table1-3x4")
    expect(widget).to_contain_text("300 × 400")
    with redrawn(widget):
        widget.get_by_role("button", name="Run more").click()
    expect(widget).to_contain_text("yours 5")


@driving("SignalAndNoise")
def test_growing_the_graph(widget):
    drag(widget, "contrast", 0.25)
    drag(widget, "n", 1)
    expect(widget).to_contain_text("3 of the eigenvalues")
