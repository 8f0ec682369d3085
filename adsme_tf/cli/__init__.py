"""The `adsme` command. Each subcommand is a thin call of a public function, imported only when it runs."""
