"""The attention page in Chromium."""

import base64
import json
import re
import shutil

import numpy as np
import pytest

import seqloom
from tests.support.helpers import run

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
MARKUP = "big </script><script>document.body.remove()</script> <img src=x> $data &amp; <!-- dog"


def data_of(page):
    return json.loads(re.search(r'"application/json">(.*?)</script>', page, re.DOTALL)[1])


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_pointing_at_a_piece_lights_up_what_it_attends_to(trained, tmp_path):
    def shown(page):
        (tmp_path / "a.html").write_text(page, "utf-8")
        flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
        offline, profile = "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}"
        url = (tmp_path / "a.html").as_uri()
        return run(CHROMIUM, *flags.split(), offline, profile, url, cwd=tmp_path)

    page = seqloom.attention(trained.output, MARKUP).html
    assert " looks at <b>" in shown(page)

    # The page's policy allows its own script alone, so it has to go for ours to act as the user.
    user = """<script>
        document.querySelector("#kinds :nth-child(2)").click();
        document.querySelector("#overview [title='Layer 2, head 3']").click();
        document.querySelector("#queries :nth-child(2)").dispatchEvent(new Event("pointerenter"));
    </script>"""
    dom = shown(re.sub("<meta http-equiv.*", "", page) + user)
    encoder = data_of(page)["encoder"]
    size = len(encoder["keys"])
    levels = np.frombuffer(base64.b64decode(encoder["weights"]), "<u2").reshape(4, 4, size, size)
    shares = [float(share) for share in re.findall(r'title="([\d.]+)%"', dom)]
    assert shares == pytest.approx(levels[1, 2, 1] / 655.35, abs=0.051)
