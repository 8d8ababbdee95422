"""From dumps to articles, snippets and bags of words."""
