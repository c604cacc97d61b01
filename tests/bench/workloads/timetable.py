"""A page for w3m to lay out: tables within tables, with spans, links and entities."""
import random


def cell(chance: random.Random, depth: int) -> str:
    if depth > 0 and chance.random() < 0.5:
        return f"<td>{table(chance, 2, depth - 1)}</td>"
    line = chance.randrange(100)
    return (f'<td align="right" valign="top" class="line-{line}"><b>{line}</b>&nbsp;'
            f'<font color="#336699"><i>&rarr;{chance.randrange(24)}</i></font></td>')


def table(chance: random.Random, rows: int, depth: int) -> str:
    body = "".join(f"<tr>{cell(chance, depth)}{cell(chance, depth)}</tr>\n" for _ in range(rows))
    return f'<table><tr><th colspan="2"><a href="/zone/{depth}">Zone</a></th></tr>{body}</table>'


def page() -> str:
    return f"<html><h1>Departures</h1>{table(random.Random(1), 30, 4)}<p>step done</p></html>"
