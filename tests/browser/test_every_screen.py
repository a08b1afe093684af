from pathlib import Path

import pytest

from tests.support import tour
from tests.support.repos import Repo

AXE = (Path(tour.__file__).parent / "vendor/axe-core/axe.min.js").read_text()
MARKUP = '"><xss hx-get=x>'
FAULTS = """async () => {
    const { violations } = await axe.run({ iframes: false, resultTypes: ["violations"] });
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    return [
        ...serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
        ...(document.querySelector("xss, [hx-get=x]") ? ["Markup did not stay text."] : []),
        ...(document.documentElement.scrollWidth > innerWidth ? ["It scrolls sideways."] : []),
    ];
}"""


@pytest.mark.timeout(600)
def test_every_screen_is_accessible_fits_keeps_markup_as_text_and_logs_nothing(
    page, new_instance, tmp_path
):
    screens = tour.build(new_instance, Repo.create(tmp_path / MARKUP, branch="<xss>"), MARKUP)
    faults, logged = [], []
    page.on("console", lambda log: log.type in ("error", "warning") and logged.append(log.text))
    for width, scheme in ((1440, "light"), (390, "dark")):
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        for screen in screens:
            tour.visit(page, new_instance.url, screen)
            page.evaluate(AXE)
            faults += [
                f"{screen.name} at {width}: {each}" for each in page.evaluate(FAULTS) + logged
            ]
            logged.clear()
        page.evaluate("localStorage.clear(), sessionStorage.clear()")
    assert not faults, "\n".join(faults)
    page.evaluate("document.body.append(document.createElement('button'))")
    assert "button-name" in page.evaluate(FAULTS)[0]  # the check can fail
