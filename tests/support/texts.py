"""A tree that is only texts by path."""


class Files:
    """As much of a tree as reading source needs."""

    def __init__(self, texts):
        self.entries, self.text = texts, texts.get

    def __contains__(self, path):
        return path in self.entries
