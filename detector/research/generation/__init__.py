"""Human posts in; a balanced corpus of them and their rewrites by language models out."""
