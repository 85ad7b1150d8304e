"""The `his-gpt` command, a thin file for each subcommand."""
