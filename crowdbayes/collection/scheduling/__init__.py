"""Which question about which item a campaign gives to whom."""
