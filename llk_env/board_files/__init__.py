"""Reading boards from files as people type them and spreadsheets save them."""
