"""The summaries that notebooks show. All text is escaped, since names come from users' files."""

from collections.abc import Iterable, Sequence
from html import escape


def table(rows: Iterable[Sequence[str]], titles: Sequence[str] = ()) -> str:
    """The first cell of each row is its heading."""

    def cells(texts: Sequence[str], tag: str) -> str:
        return "".join(f'<{tag} style="text-align:left">{escape(text)}</{tag}>' for text in texts)

    head = f"<tr>{cells(titles, 'th')}</tr>" if titles else ""
    body = "".join(f"<tr>{cells(row[:1], 'th')}{cells(row[1:], 'td')}</tr>" for row in rows)
    # The classes keep MathJax from typesetting a name with two dollar signs.
    return f'<table class="tex2jax_ignore mathjax_ignore">{head}{body}</table>'


def grid_text(shape: Sequence[int], spacing_mm: Sequence[float]) -> str:
    return f"{' x '.join(map(str, reversed(shape)))} of {' x '.join(f'{side:g}' for side in spacing_mm)} mm"
