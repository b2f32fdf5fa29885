"""What a page shows."""

VIEW = ".view:not([hidden])"


def frame(page, name):
    return page.get_by_role("treeitem", name=name, exact=True)


def level(page, depth):
    """The (name, value) of the flame graph's frames at a depth; the root's is 0."""
    found = page.locator(f'{VIEW} [aria-level="{depth + 1}"]')
    pairs = found.evaluate_all("all => all.map(box => [box.ariaLabel, +box.dataset.value])")
    return list(map(tuple, pairs))


def table(page, what="dataset.value"):
    """Each row's exact values by column, or with `textContent` its text."""
    return page.locator(f"{VIEW} tbody tr").evaluate_all(
        f"""rows => rows.map(row => Object.fromEntries([...row.querySelectorAll("[data-key]")]
            .map(cell => [cell.dataset.key, cell.{what} ?? null])))"""
    )


def column(page, key):
    return [row[key] for row in table(page)]


def value(page, selector):
    return int(page.locator(selector).get_attribute("value"))


def status(page):
    return page.locator(f"{VIEW} [role=status]").inner_text()


def control(page, name):
    return page.locator(f'{VIEW} [name="{name}"]')
