"""JSON and its relatives as models write them, read while the text is still arriving."""
