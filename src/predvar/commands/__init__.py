"""A module per subcommand of `predvar`: its arguments, and what it prints."""
