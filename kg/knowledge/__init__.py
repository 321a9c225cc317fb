"""Construction of the knowledge graphs that seed every store: SenticNet, the network and the rules."""
