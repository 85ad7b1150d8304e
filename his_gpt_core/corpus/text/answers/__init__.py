"""The reference answer to each intent, by topic. None leaves a question unanswered."""
