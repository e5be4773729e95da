"""A text column as TF-IDF weights."""

from typing import Any

import pandas as pd


def fit_words(column: pd.Series) -> Any:
    """A fitted TfidfVectorizer, or None if the column has no word."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer()
    has_words = any(map(vectorizer.build_analyzer(), column))
    return vectorizer.fit(column) if has_words else None
