"""What a page shows."""

VIEW = ".view:not([hidden])"
PANEL = "dialog[open]"
CARDS = ".findings:not([hidden])"


def frame(page, name):
    return page.get_by_role("treeitem", name=name, exact=True)


def level(page, depth):
    """The (name, value) of the flame graph's frames at a depth; the root's is 0."""
    found = page.locator(f'{VIEW} [aria-level="{depth + 1}"]')
    pairs = found.evaluate_all("all => all.map(box => [box.ariaLabel, +box.dataset.value])")
    return list(map(tuple, pairs))


def exact(text):
    try:
        return text and float(text)
    except ValueError:
        return text


def table(page, within=VIEW):
    """Each row's exact values by column, and the `place` that it shows."""
    rows = page.locator(f"{within} tbody tr").evaluate_all(
        """rows => rows.map(row => Object.fromEntries([
            ...[...row.querySelectorAll("[data-key]")]
              .map(cell => [cell.dataset.key, cell.dataset.value ?? null]),
            ["place", row.querySelector(".place")?.textContent ?? null]]))"""
    )
    return [{key: exact(text) for key, text in row.items()} for row in rows]


def column(page, key, within=VIEW):
    return [row[key] for row in table(page, within)]


def show_all(page, within=VIEW):
    while (more := page.locator(f"{within} .table .foot:visible button")).count():
        more.click()


def row_button(page, name, within=VIEW):
    return page.locator(f"{within} tbody button").nth(column(page, "name", within).index(name))


def opened(page):
    """The exact figures of the panel."""
    page.wait_for_selector(PANEL)
    pairs = page.locator(f"{PANEL} dd[data-key]").evaluate_all(
        "all => all.map(each => [each.dataset.key, each.dataset.value ?? null])"
    )
    return {key: exact(text) for key, text in pairs}


def card(page, finding):
    return page.locator(f'{CARDS} [data-finding="{finding}"]')


def value(locator):
    return int(locator.get_attribute("value"))


def total(page, key):
    """A figure of the header; None if it is shown as missing."""
    shown = page.locator(f'[data-total="{key}"]:visible')
    return None if shown.inner_text() == "\N{EN DASH}" else value(shown)


def status(page):
    return page.locator(f"{VIEW} [role=status]").inner_text()


def control(page, name):
    return page.locator(f'{VIEW} [name="{name}"]')


def tab(page, title):
    page.locator("nav").get_by_role("button", name=title).click()


def follow(page, text, within=VIEW):
    page.locator(within).get_by_role("button", name=text).click()


def is_in_window(page, locator):
    box, window = locator.bounding_box(), page.viewport_size
    is_within_width = box["x"] >= 0 and box["x"] + box["width"] <= window["width"]
    return is_within_width and box["y"] >= 0 and box["y"] + box["height"] <= window["height"]
