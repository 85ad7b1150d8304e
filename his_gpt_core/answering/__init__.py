"""From a question and the facts to an answer."""
