"""The first screen of `top` and `run`."""

from memprof.analysis.findings import FINDINGS, select
from memprof.analysis.sites import Attribution
from memprof.analysis.top import Query, top
from memprof.output.terminal.layout import Style
from memprof.output.terminal.tables import findings_text, top_text


def summary(attribution: Attribution, query: Query, style: Style) -> str:
    """The table, and if it is of the whole profile, a pointer to each finding."""
    heap = attribution.heap
    text = top_text(heap, top(attribution, query), query, style)
    if query.only or query.options.focus:
        return text
    contexts = {name: select(attribution, name, query.criteria) for name in FINDINGS}
    sizes = {name: heap.mibs.total("total_size", rows) for name, rows in contexts.items()}
    return text + findings_text(heap, sizes, style)
